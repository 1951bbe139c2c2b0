// The report as one page, which loads nothing.

#include "FormatEstimates.h"
#include "FormatFields.h"
#include "Html/Pictures.h"

#include "kerf/Layout/AxisRoles.h"
#include "kerf/Support/Formatting.h"

namespace kerf {

using html::Markup;

constexpr StringLiteral style = R"(
body { font: 14px/1.45 system-ui, sans-serif; color: #1d2530; background: #fff; max-width: 1080px;
       margin: 24px auto; padding: 0 16px; }
h1 { font-size: 22px; margin: 0; overflow-wrap: anywhere; }
h2 { font-size: 17px; margin: 28px 0 8px; border-bottom: 1px solid #d8dde4; }
h3 { font-size: 14px; margin: 10px 0 4px; overflow-wrap: anywhere; }
p { margin: 4px 0 8px; color: #566070; }
.flow { display: flex; flex-wrap: wrap; gap: 12px 36px; align-items: start; }
.shards { display: grid; grid-template-columns: repeat(auto-fill, minmax(200px, 1fr)); gap: 16px; }
figure { margin: 0; font-size: 12px; overflow-wrap: anywhere; }
.shards figure { display: grid; grid-template-rows: 110px auto; align-items: end; align-content: start; }
svg { display: block; max-width: 100%; font-size: 11px; }
text { fill: #1d2530; pointer-events: none; }
table { border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums; }
td, th { padding: 2px 14px 2px 0; text-align: left; vertical-align: top; }
td.l:last-child { overflow-wrap: anywhere; }
.r { text-align: right; white-space: nowrap; }
#collectives td { border-top: 1px solid #e8ebef; }
#collectives td:nth-last-child(2) { overflow-wrap: anywhere; min-width: 150px; }
th button { all: unset; cursor: pointer; white-space: nowrap; }
th button:focus-visible { outline: 2px solid #3a6fb0; }
th[aria-sort=ascending] button::after { content: " \25B2"; }
th[aria-sort=descending] button::after { content: " \25BC"; }
.legend span { margin-right: 16px; white-space: nowrap; }
.legend i { display: inline-block; width: 10px; height: 10px; margin-right: 5px; background: var(--c); }
svg [class]:not(.device) { fill: var(--c); }
svg .device { stroke: #fff; stroke-width: .6; }
svg .action { stroke: #fff; stroke-width: .6; }
svg .cut { stroke: #8fa6c4; stroke-width: .6; }
svg .mark { stroke: #1d2530; stroke-dasharray: 4 3; }
.tensor { --c: #dde6f2; } .shard, .h0 { --c: #3a6fb0; } .h1 { --c: #d9704a; } .h2 { --c: #93b3d9; }
.h3 { --c: #e9c05b; } .h4 { --c: #5ba889; }
.F { --c: #93b3d9; } .B, .I { --c: #eba283; } .W { --c: #8fc7b0; } .idle { --c: #eef0f3; }
)";

constexpr StringLiteral script = R"(
const table = document.getElementById("collectives");
for (const head of table ? table.tHead.rows[0].cells : [])
  head.addEventListener("click", () => {
    const now = head.getAttribute("aria-sort");
    const up = now ? now == "descending" : head.className != "r";
    for (const other of head.parentNode.cells) other.removeAttribute("aria-sort");
    head.setAttribute("aria-sort", up ? "ascending" : "descending");
    const compare = (a, b) => "n" in a.dataset ? a.dataset.n - b.dataset.n
        : a.textContent.localeCompare(b.textContent, "en", {numeric: true});
    const rows = [...table.tBodies[0].rows];
    rows.sort((a, b) => (up ? 1 : -1) * compare(a.cells[head.cellIndex], b.cells[head.cellIndex]));
    for (const row of rows) table.tBodies[0].append(row);
  });
)";

static Markup toMarkup(const Table &table) {
  Markup rows;
  for (auto [index, row] : llvm::enumerate(table.rows)) {
    Markup cells;
    for (auto [column, cell] : llvm::enumerate(row))
      cells += Markup(R"(<{0} class="{1}">{2}</{0}>)", index == 0 && table.hasHeader ? "th" : "td",
                      table.align.substr(column, 1), cell);
    rows += Markup("<tr>{0}</tr>\n", cells);
  }
  return Markup("<div><h3>{0}</h3><table>\n{1}</table></div>\n", table.title, rows);
}

static Markup collectivesTable(const Report &report) {
  Markup rows;
  auto add = [&](const std::vector<CollectiveReport> &folded, const Markup &lead) {
    for (const CollectiveReport &row : folded) {
      auto number = [](double value, const std::string &text) {
        return Markup(R"(<td class="r" data-n="{0:E9}">{1}</td>)", value, text);
      };
      rows +=
          Markup("<tr>{0}<td>{1}</td><td>{2}</td>{3}{4}{5}{6}<td>{7}</td><td>{8}</td></tr>\n", lead,
                 row.kind, llvm::join(row.axes, ", "), number(row.count, std::to_string(row.count)),
                 number(row.bytesSent, formatBytes(row.bytesSent)),
                 number(row.seconds, formatSeconds(row.seconds)),
                 number(row.exposedSeconds, formatSeconds(row.exposedSeconds)),
                 Markup::path(row.source), row.why);
    }
  };
  if (report.pipeline)
    for (const auto &[ranks, collectives] : foldRanks(*report.pipeline))
      add(collectives, Markup("<td>{0}</td>", formatList(ranks)));
  else
    add(foldCollectives(report.collectives), {});
  if (rows.str().empty())
    return Markup("<p>None: the ranks do not communicate.</p>\n");

  const std::string pipeline = nameOf(AxisRole::Pipeline).str();
  const std::pair<const char *, const char *> columns[] = {
      {pipeline.c_str(), "l"}, {"kind", "l"},      {"over", "l"},   {"calls", "r"},  {"sent", "r"},
      {"est. time", "r"},      {"est. wait", "r"}, {"source", "l"}, {"because", "l"}};
  Markup heads;
  for (auto [name, align] : ArrayRef(columns).drop_front(report.pipeline ? 0 : 1))
    heads += Markup(R"(<th class="{0}"><button>{1}</button></th>)", align, name);
  return Markup(
      "<p>Of one rank, over all calls. The wait is the time that no kernel hides. A "
      "heading sorts its column.</p>\n"
      "<table id=\"collectives\"><thead><tr>{0}</tr></thead><tbody>\n{1}</tbody></table>\n",
      heads, rows);
}

std::string formatHtml(const Report &report, StringRef title) {
  Markup body("<h1>{0}</h1>\n<p>{1}. Times are estimates, and nothing was run.</p>\n", title,
              formatMesh(report));
  body += Markup("<div class=\"flow\">{0}{1}</div>\n", toMarkup(timeTable(report)),
                 toMarkup(memoryTable(report)));
  if (report.search)
    body += toMarkup(searchTable(report));
  if (!report.mesh.empty())
    body += Markup("<h2>Mesh</h2>\n<p>A square is a device, and squares that touch share a node. "
                   "The colour is the coordinate on the axis.</p>\n<div class=\"flow\">{0}</div>\n",
                   html::drawMesh(report));
  if (report.pipeline && report.estimatedStepSeconds > 0)
    body += Markup("<h2>Pipeline</h2>\n<p>{0} stages, in estimated time. A number is a microbatch."
                   "</p>\n{1}",
                   report.pipeline->schedule.numStages(), html::drawTimeline(*report.pipeline));
  body += Markup(
      "<h2>Memory</h2>\n<p>Of the rank that needs most, over the estimated step.</p>\n{0}{1}",
      html::drawMemory(report), toMarkup(largestTable(report)));
  body += Markup("<h2>Parameters</h2>\n<p>The dark part is one rank's. The last dimension runs "
                 "across.</p>\n<div class=\"shards\">{0}</div>\n",
                 html::drawShards(report));
  body += Markup("<h2>Collectives</h2>\n{0}", collectivesTable(report));
  return Markup(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>kerf plan: {0}</title>
<link rel="icon" href="data:,">
<style>{1}</style>
</head>
<body>
{2}<script>{3}</script>
</body>
</html>
)",
                title, Markup::verbatim(style), body, Markup::verbatim(script))
      .str();
}

} // namespace kerf
