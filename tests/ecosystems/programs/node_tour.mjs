// What @azure/batch does in its own way. It follows that SDK's recipe.
import assert from "node:assert/strict";

const refusal = (code) => (error) => error.body.code === code;

async function tourFiles(batch) {
  const head = await batch.file.getPropertiesFromTask("greetings", "hello", "stdout.txt");
  assert.deepEqual([head.contentLength, head.ocpBatchFileIsdirectory], [6, "False"]);
  const files = await batch.file.listFromTask("greetings", "hello", { recursive: true });
  assert.equal(Number(files.find(({ name }) => name === "stdout.txt").properties.contentLength), 6);
  // The SDK signs an apostrophe bare, and sends it escaped.
  await assert.rejects(batch.file.getFromTask("greetings", "hello", "it's é"), { statusCode: 404 });
}

async function tourBulk(batch) {
  await batch.job.add({ id: "bulk", poolInfo: { poolId: "absent" } });
  const tasks = Array.from({ length: 100 }, (_, n) => ({ id: `t${n}`, commandLine: "true" }));
  const added = await batch.task.addCollection("bulk", tasks);
  assert.ok(added.value.every(({ status }) => status === "Success"));

  const filter = "state eq 'active' and creationTime gt datetime'2020-01-01T00:00:00+01:00'";
  let page = await batch.task.list("bulk", { taskListOptions: { maxResults: 30, filter } });
  let seen = page.length;
  while (page.odatanextLink) {
    page = await batch.task.listNext(page.odatanextLink);
    seen += page.length;
  }
  assert.equal(seen, 100);
  await assert.rejects(batch.task.add("bulk", tasks[0]), refusal("TaskExists"));
  await batch.job.disable("bulk", "requeue");
  await batch.job.enable("bulk");
  await batch.job.terminate("bulk");
  await batch.job.deleteMethod("bulk");
}

async function tourPool(batch) {
  const stale = { poolPatchOptions: { ifMatch: (await batch.pool.get("workers")).eTag } };
  const change = { metadata: [{ name: "a", value: "é" }] };
  await batch.pool.patch("workers", change, stale);
  await assert.rejects(batch.pool.patch("workers", change, stale), refusal("ConditionNotMet"));
  assert.equal((await batch.pool.exists("absent")).body, false);
  const [node] = await batch.computeNode.list("workers");
  await batch.computeNode.reboot("workers", node.id);
  await batch.pool.resize("workers", { targetDedicatedNodes: 3, resizeTimeout: "PT10M" });
  assert.equal((await batch.pool.get("workers")).currentDedicatedNodes, 3);
}

async function tour(batch) {
  await tourFiles(batch);
  await tourBulk(batch);
  await tourPool(batch);
  await batch.jobSchedule.add({
    id: "hourly",
    schedule: { recurrenceInterval: "PT1H" },
    jobSpecification: { poolInfo: { poolId: "workers" } },
  });
  assert.equal((await batch.job.get("hourly:job-1")).state, "active");
  await batch.pool.deleteMethod("workers");
  console.log("The tour passed.");
}
