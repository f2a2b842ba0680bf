import { get, getBatch, path, queryOf } from "./api.js";
import { choose, currentRoute, hrefWith } from "./app.js";
import { h } from "./dom.js";
import { counted, nodeName, number, visible } from "./format.js";
import { jsonBlock } from "./json.js";
import { nodeCard } from "./node.js";
import { isTrouble, troubleEntry, troublesOf } from "./troubles.js";
import {
  badge,
  card,
  empty,
  facts,
  heading,
  icon,
  listTitle,
  lookOf,
  noMatch,
  noPools,
  pager,
  poolLink,
  rove,
  searchBox,
  tally,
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

/** An idle or busy node shows its slots. Any state but idle and running gets an icon.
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
          key: node.id,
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
        h(
          "span",
          {},
          h("i.swatch.spot"),
          `${number(pool.current.lowPriority)} of ${number(both(pool.current))} Spot`,
        ),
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
    { key: pool.id },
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
      : h("p.quiet", {}, visible(pool.why.cause)),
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
    { key: label, class: full ? "bad" : "busy" },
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
      .map((family) => meter(`${family.name} cores`, family)),
    meter("Pools", quota.pools),
    meter("Active jobs and schedules", quota.activeJobs),
  );
}

/** @type {View} */
export async function poolsView(route, { quota }) {
  const { search, skip } = route.parameters;
  /** @type {Page<Pool>} */
  const pools = await get("pools", { search, skip, top: poolsPerPage, nodes: previewNodes });
  return () => [
    heading([], "Pools"),
    card("Quota", undefined, quotaMeters(quota)),
    card(
      listTitle(route, pools, "pool"),
      searchBox("Search pools"),
      h("div", {}, pools.value.map(poolSummary)),
      pools.total === 0 && (search ? noMatch() : noPools()),
      pager(route, pools, poolsPerPage),
    ),
  ];
}

/** Turns to the chosen node's page, unless the reader has picked a page or is searching.
 * @param {Pool} pool */
function turnToChosenNode({ chosen, chosenIndex = 0 }) {
  const { node, skip, search } = currentRoute().parameters;
  if (node === chosen?.id && !skip && !search && chosenIndex >= nodesPerPage)
    choose({ skip: chosenIndex - (chosenIndex % nodesPerPage) });
}

/** @type {View} */
export async function poolView(route) {
  const id = route.segments[1];
  const { search, skip, node: chosen } = route.parameters;
  const [pool, reasons, { json }] = await Promise.all([
    /** @type {Promise<Pool>} */ (
      get(path`pools/${id}`, { search, skip, node: chosen, top: nodesPerPage })
    ),
    troublesOf({ pool: id }),
    getBatch(path`pools/${id}`),
  ]);
  turnToChosenNode(pool);
  const aside = await nodeCard(pool.id, chosen, pool.chosen);
  const troubles = reasons.filter(isTrouble);
  const nodes = both(pool.current);
  /** @param {keyof Tiers} tier */
  const share = (tier) => `${number(pool.current[tier])}, target ${number(pool.target[tier])}`;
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
        troubles.map((trouble) => troubleEntry(trouble, false)),
      ),
    h(
      "div.columns",
      {},
      card(
        "Nodes",
        searchBox("Search ids and states"),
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
      aside,
    ),
    h("details.card", {}, h("summary", {}, "The pool's JSON"), jsonBlock(json)),
  ];
}
