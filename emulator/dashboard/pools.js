import { Refusal, get, getBatch, orRefusal, path, post, queryOf, why } from "./api.js";
import { act, hrefWith } from "./app.js";
import { h } from "./dom.js";
import { counted, nodeName, number } from "./format.js";
import {
  badge,
  card,
  empty,
  explanation,
  facts,
  heading,
  icon,
  jsonBlock,
  lookOf,
  noMatch,
  noPools,
  pager,
  poolLink,
  rove,
  searchBox,
  tally,
  taskLink,
} from "./widgets.js";

/**
 * @import {Page, Pool, PoolNode, Quota, Tiers, Usage} from "./api.js"
 * @import {View} from "./app.js"
 */

export const previewNodes = 48;
const poolsPerPage = 12;
const nodesPerPage = 120;
/** With more slots than this, a cell stands for several. */
const maxSlotCells = 16;

/** @param {Tiers} nodes */
const both = (nodes) => nodes.dedicated + nodes.lowPriority;

/** A node's slots if it has or takes tasks, and the sign of any state but idle and running.
 * @param {Pool} pool @param {PoolNode} node */
function nodeFace(pool, node) {
  if (node.usedSlots === 0 && node.state !== "idle")
    return h("span.face", {}, icon(lookOf(node.state).shape));
  const cells = Math.min(pool.slotsPerNode, maxSlotCells);
  const used = Math.ceil((node.usedSlots / pool.slotsPerNode) * cells);
  return h(
    "span.face.slots",
    { "--across": Math.ceil(Math.sqrt(cells)) },
    Array.from({ length: cells }, (_, cell) => h("i", { class: cell < used && "used" })),
    used > 0 && node.state !== "running" && icon(lookOf(node.state).shape),
  );
}

/** @param {Pool} pool @param {(node: PoolNode) => string} hrefOf
 * @param {{labelled?: boolean, chosen?: string}} [options] */
function nodeGrid(pool, hrefOf, { labelled, chosen } = {}) {
  return h(
    "div.nodes",
    {
      class: labelled && "labelled",
      role: "group",
      "aria-label": `Nodes of ${pool.id}`,
      onkeydown: rove,
    },
    pool.nodes.value.map((node, index) => {
      const { tone, label } = lookOf(node.state);
      const name = nodeName(node.id);
      const description = `${node.spot ? "Spot node" : "Node"} ${name}, ${label}, ${node.usedSlots} of ${counted(pool.slotsPerNode, "slot")} in use`;
      return h(
        "a.node",
        {
          class: `${tone}${node.spot ? " spot" : ""}`,
          href: hrefOf(node),
          title: description,
          "aria-label": description,
          "aria-current": node.id === chosen && "true",
          tabindex: index === 0 ? 0 : -1,
        },
        nodeFace(pool, node),
        labelled && h("span.label", {}, h("code", {}, name), h("span", {}, label)),
      );
    }),
  );
}

/** @param {Pool} pool */
function nodeLegend(pool) {
  return h(
    "div.row",
    {},
    tally(pool.nodeStates),
    pool.current.lowPriority > 0 &&
      h(
        "span.tally",
        {},
        h("span", {}, h("i.swatch.spot"), `${number(pool.current.lowPriority)} Spot`),
      ),
  );
}

/** @param {Pool} pool */
export function poolSummary(pool) {
  const unshown = pool.nodes.total - pool.nodes.value.length;
  const [nodes, target] = [both(pool.current), both(pool.target)];
  const size = counted(nodes, "node") + (nodes === target ? "" : `, target ${number(target)}`);
  return h(
    "article.pool",
    {},
    h(
      "div.row",
      {},
      h("h3", {}, poolLink(pool.id)),
      h(
        "span.quiet.shape",
        {},
        [pool.vmSize, size, pool.autoScale && "autoscale"].filter(Boolean).join(" · "),
      ),
      h(
        "span.end",
        {},
        pool.why.outlook === "fine" ? badge(pool.state) : badge(pool.why.outlook, pool.why.code),
      ),
    ),
    pool.nodes.total
      ? nodeGrid(pool, (node) => path`#/pools/${pool.id}` + queryOf({ node: node.id }))
      : h("p.quiet", {}, pool.why.cause),
    h(
      "div.row",
      {},
      nodeLegend(pool),
      unshown > 0 && h("a.end", { href: path`#/pools/${pool.id}` }, counted(unshown, "more node")),
    ),
  );
}

/** @param {string} label @param {Usage} usage */
function meter(label, { used, limit = Infinity }) {
  const full = used >= limit;
  return h(
    "div.meter",
    { class: full ? "bad" : "busy" },
    h(
      "div.row",
      {},
      h("span", {}, label),
      h(
        "span.end",
        {},
        full && badge("stuck", "full"),
        h("strong", {}, number(used)),
        h("span.quiet", {}, ` of ${number(limit)}`),
      ),
    ),
    h(
      "div.track",
      { "aria-hidden": "true" },
      used > 0 && h("span.level", { "--level": Math.min(used / limit, 1) }),
    ),
  );
}

/** @param {Quota} quota */
export function quotaMeters(quota) {
  return h(
    "div.meters",
    {},
    meter("Dedicated cores", quota.dedicatedCores),
    meter("Spot cores", quota.lowPriorityCores),
    quota.families
      .filter((family) => family.limit !== undefined)
      .map((family) => meter(family.name, family)),
  );
}

/** @type {View} */
export async function poolsView(route, { quota }) {
  const { search, skip } = route.parameters;
  /** @type {Page<Pool>} */
  const pools = await get("pools", { search, skip, top: poolsPerPage, nodes: previewNodes });
  return () => [
    heading([], "Pools"),
    card("Cores against quota", undefined, quotaMeters(quota)),
    card(
      counted(pools.total, "pool"),
      searchBox(route, "Search pools"),
      h("div", {}, pools.value.map(poolSummary)),
      pools.total === 0 && (search ? noMatch() : noPools()),
      pager(route, pools, poolsPerPage),
    ),
  ];
}

/** @param {Pool} pool @param {PoolNode} node @param {string} kind @param {string} outcome */
async function strike(pool, node, kind, outcome) {
  // With an end, so that it does not lie in wait for a node that it cannot strike now.
  const { strikes } = await post("faults", {
    kind,
    pool: pool.id,
    node: node.id,
    count: 1,
    for: "PT1S",
  });
  return `Node ${nodeName(node.id)} ${strikes ? outcome : "is already out of use"}.`;
}

/** @param {Pool} pool @param {PoolNode | undefined} node @param {unknown} record */
function nodeCard(pool, node, record) {
  if (!node || record instanceof Refusal) {
    return card(
      "Node",
      undefined,
      empty(
        "pools",
        "No node is chosen",
        "Choose one to see its tasks, or to pre-empt or fail it.",
      ),
    );
  }
  return card(
    `Node ${nodeName(node.id)}`,
    badge(node.state),
    h(
      "div.padded.stack",
      {},
      h(
        "div.row",
        {},
        node.spot &&
          h(
            "button",
            {
              onclick: () =>
                act(() =>
                  strike(pool, node, "preempt", "was pre-empted, and comes back in 5 minutes"),
                ),
            },
            icon("bolt"),
            "Pre-empt",
          ),
        h(
          "button",
          { onclick: () => act(() => strike(pool, node, "unusable", "is now unusable")) },
          icon("alert"),
          "Fail",
        ),
        h("span.quiet", {}, node.spot ? "Spot" : "Dedicated, so never pre-empted"),
      ),
      node.tasks.length
        ? h(
            "ul.list",
            {},
            node.tasks.map(({ job, id }) =>
              h("li.busy", {}, icon("play"), taskLink(job, id, `${job}/${id}`)),
            ),
          )
        : h("p.quiet", {}, "It runs no task."),
    ),
    h("details", {}, h("summary", {}, "JSON"), jsonBlock(record)),
  );
}

/** @type {View} */
export async function poolView(route) {
  const id = route.segments[1];
  const { search, skip, node: chosen } = route.parameters;
  const [pool, reasons, record, nodeRecord] = await Promise.all([
    /** @type {Promise<Pool>} */ (get(path`pools/${id}`, { search, skip, top: nodesPerPage })),
    why({ pool: id }),
    getBatch(path`pools/${id}`),
    chosen && orRefusal(getBatch(path`pools/${id}/nodes/${chosen}`)),
  ]);
  const troubles = reasons.filter(({ outlook }) => outlook !== "fine");
  const nodes = both(pool.current);
  /** @param {keyof Tiers} tier */
  const share = (tier) => `${number(pool.current[tier])} of ${number(pool.target[tier])}`;
  return () => [
    heading(
      [h("a", { href: "#/pools" }, "Pools")],
      pool.id,
      badge(pool.state),
      h(
        "div.row.end",
        {},
        ["timeline", "scaling"].map((view) =>
          h(
            "a.button",
            { href: `#/${view}${queryOf({ pool: pool.id })}` },
            icon(view === "timeline" ? "timeline" : "scaling"),
            view === "timeline" ? "Timeline" : "Scaling",
          ),
        ),
      ),
    ),
    facts({
      Size: pool.vmSize,
      "Dedicated nodes": share("dedicated"),
      "Spot nodes": share("lowPriority"),
      Cores: number(nodes * pool.coresPerNode),
      "Slots in use": `${number(pool.usedSlots)} of ${number(nodes * pool.slotsPerNode)}`,
      "Tasks waiting": number(pool.waitingTasks),
    }),
    troubles.length > 0 &&
      h(
        "section.card",
        { "aria-label": "Why" },
        troubles.map((trouble) => explanation(trouble, false)),
      ),
    h(
      "div.columns",
      {},
      card(
        "Nodes",
        searchBox(route, "Search ids and states"),
        pool.nodes.total > 0 &&
          h(
            "div.padded.stack",
            {},
            nodeGrid(pool, (node) => hrefWith({ node: node.id }), { labelled: true, chosen }),
            nodeLegend(pool),
          ),
        pool.nodes.total === 0 &&
          (nodes
            ? noMatch()
            : empty("pools", "No nodes", "They appear here as the pool gets them.")),
        pager(route, pool.nodes, nodesPerPage),
      ),
      nodeCard(
        pool,
        pool.nodes.value.find((node) => node.id === chosen),
        nodeRecord,
      ),
    ),
    h("details.card", {}, h("summary", {}, "The pool's JSON"), jsonBlock(record)),
  ];
}
