import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { BatchServiceClient, BatchSharedKeyCredentials } from "@azure/batch";
import { BatchiteError, type Emulator, start } from "batchite";

async function clientWithJob(emulator: Emulator) {
  const key = new BatchSharedKeyCredentials(emulator.account, emulator.key);
  const batch = new BatchServiceClient(key, emulator.endpoint, { noRetryPolicy: true });
  await batch.pool.add({
    id: "p",
    vmSize: "Standard_D2s_v3",
    targetDedicatedNodes: 1,
    virtualMachineConfiguration: {
      imageReference: { publisher: "canonical", offer: "ubuntu-24_04-lts", sku: "server" },
      nodeAgentSKUId: "batch.node.ubuntu 24.04",
    },
  });
  await batch.job.add({ id: "j", poolInfo: { poolId: "p" } });
  return batch;
}

test("rules, time, waiting and reset", async () => {
  const startTime = new Date("2030-01-01T00:00:00Z");
  await using emulator = await start({ clock: "manual", startTime });
  const batch = await clientWithJob(emulator);
  await emulator.setRules([{ duration: "PT1H", exitCode: 3, stderr: "out of café" }]);
  await batch.task.add("j", { id: "t", commandLine: "render" });

  const timedOut = { code: "WaitTimedOut", message: /job j has 1 task/ };
  await assert.rejects(emulator.waitUntilAtRest({ job: "j", timeout: 10 }), timedOut);
  assert.match(await emulator.describeTasks(), /j\/t.*running/);
  await emulator.advance("PT1H");
  assert.deepEqual(await emulator.advance(1500), new Date("2030-01-01T01:00:01.5Z"));
  await emulator.waitUntilAtRest({ pool: "p" });
  assert.equal((await batch.task.get("j", "t")).executionInfo?.exitCode, 3);
  assert.match(await emulator.describeTasks(), /out of café/);

  await emulator.reset();
  assert.deepEqual(await emulator.now(), startTime);
  assert.equal((await batch.job.list()).length, 0);
  assert.equal(await emulator.describeTasks(), "");
});

test("faults", async () => {
  await using emulator = await start();
  const batch = await clientWithJob(emulator);
  const id = await emulator.addFault({ kind: "error", status: 500, count: 9 });
  await assert.rejects(batch.job.get("j"), { statusCode: 500 });
  await emulator.removeFault(id);
  await batch.job.get("j");
  await emulator.addFault({ kind: "drop" });
  await emulator.clearFaults();
  assert.deepEqual(await emulator.control("GET", "faults"), { value: [] });
  // @ts-expect-error: a capacity needs its cores.
  await assert.rejects(emulator.addFault({ kind: "capacity", for: "PT1H" }), /cores/);
});

test("strict fails on a notice", async () => {
  const emulator = await start({ strict: true });
  await emulator.addFault({ kind: "preempt" });
  assert.equal((await emulator.notices())[0]?.code, "FaultNeverStruck");
  await assert.rejects(emulator.stop(), { code: "StrictFailure", message: /FaultNeverStruck/ });
  await emulator.stop();
});

test("options win over the config file", async () => {
  writeFileSync("config.json", '{"account": "fromfile", "key": "ZmlsZQ=="}');
  await using emulator = await start({ account: "given", config: "config.json" });
  assert.equal(emulator.environment.AZURE_BATCH_ACCOUNT, "given");
  assert.equal(emulator.key, "ZmlsZQ==");
});

test("a failure to start names its cause", async () => {
  // @ts-expect-error: there is no such clock.
  await assert.rejects(start({ clock: "sundial" }), /did not start.*clock/);
  await assert.rejects(start({ config: "absent.json" }), /absent\.json/);
});

test("a crash is no pass", async () => {
  const emulator = await start({ strict: true });
  const child = readFileSync(`/proc/self/task/${process.pid}/children`, "utf8");
  process.kill(Number.parseInt(child), "SIGKILL");
  await assert.rejects(emulator.stop(), /ended with SIGKILL, and gave no verdict/);
});

test("disposal stops it, and may be repeated", async () => {
  const emulator = await start();
  await emulator[Symbol.asyncDispose]();
  await emulator.stop();
  await assert.rejects(emulator.now(), BatchiteError);
});
