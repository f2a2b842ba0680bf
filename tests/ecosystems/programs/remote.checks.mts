// On one remote emulator, which was started with a manual clock.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { get } from "node:https";
import { test } from "node:test";
import { start } from "batchite";

test("each test starts afresh", async () => {
  const first = await start({ clock: "manual" });
  assert.equal(first.endpoint, process.env.BATCHITE_REMOTE?.trim());
  const began = await first.now();
  await first.advance("P1D");
  await first.stop();
  await using second = await start();
  assert.deepEqual(await second.now(), began);
  await assert.rejects(first.reset(), /has been stopped/);
});

test("what cannot work is refused", async () => {
  await assert.rejects(start({ clock: "real" }), /clock: a test cannot change/);
  await using _ = await start();
  await assert.rejects(start(), /Another test is using/);
});

test("strict fails only the test that has the notice", async () => {
  const emulator = await start({ strict: true });
  await emulator.addFault({ kind: "preempt" });
  await assert.rejects(emulator.stop(), { code: "StrictFailure", message: /FaultNeverStruck/ });
  await emulator.stop();
  await using _ = await start({ strict: true });
});

test("the environment trusts it, and its files go with it", async () => {
  const emulator = await start();
  const { AZURE_BATCH_ENDPOINT, NODE_EXTRA_CA_CERTS } = emulator.environment;
  const status = await new Promise((resolve, reject) => {
    const settings = { ca: readFileSync(NODE_EXTRA_CA_CERTS), agent: false };
    get(`${AZURE_BATCH_ENDPOINT}/_batchite/health`, settings, (answer) =>
      resolve(answer.resume().statusCode),
    ).on("error", reject);
  });
  assert.equal(status, 200);
  await emulator.stop();
  assert.ok(!existsSync(NODE_EXTRA_CA_CERTS));
});
