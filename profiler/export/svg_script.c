/* The script of profile.svg, which zooms, searches and follows the window's width. It reads what
 * svg.c drew, and has the same measures. Names reach the page only through textContent. */
#include "profiler/export/export.h"

/* clang-format off */

/* Callees that were too narrow for the file get one box, lest a zoom show them as self time. */
static const char svg_script_boxes[] =
    "(() => {\n"
    "const svg = document.currentScript.closest('svg');\n"
    "const WIDTH = 1200, MARGIN = 12, ROW = 18, CHARACTER = 7.3, TOOLS = 420;\n"
    "const set = (node, attributes) => {\n"
    "  for (const name in attributes) node.setAttribute(name, attributes[name]);\n"
    "  return node;\n"
    "};\n"
    "const add = (parent, tag, attributes, space = svg.namespaceURI) =>\n"
    "  parent.appendChild(set(document.createElementNS(space, tag), attributes));\n"
    "const percent = (part, whole) => (100 * part / whole).toFixed(2) + '%';\n"
    "const boxes = [];\n"
    "function remember(g, name, start, samples, whole) {\n"
    "  const rect = g.querySelector('rect');\n"
    "  const box = {g, rect, name, start, samples, whole, y: +rect.getAttribute('y'), narrow: 0,\n"
    "               text: g.querySelector('text'), isSum: rect.matches('.a,.i')};\n"
    "  g.onclick = () => zoom(box.isSum ? null : box);\n"
    "  boxes.push(box);\n"
    "  return box;\n"
    "}\n"
    "for (const g of svg.querySelectorAll('g')) {\n"
    "  const figures = g.querySelector('rect').dataset.box.split(' ');\n"
    "  const [start, samples, whole, narrowStart, narrow] = figures.map(Number);\n"
    "  const title = g.firstChild.textContent;\n"
    "  const name = title.match(/^([^]*) \\([\\d.]+[A-Z]? [^]*, [\\d.]+%\\)/)[1];\n"
    "  const box = remember(g, name, start, samples, whole);\n"
    "  box.short = g.querySelector('desc')?.textContent;\n"
    "  if (!narrow) continue;\n"
    "  box.narrow = narrow;\n"
    "  const rest = add(svg, 'g', {});\n"
    "  add(rest, 'title', {}).textContent = `Too small to draw: ${percent(narrow, whole)}`;\n"
    "  add(rest, 'rect', {y: box.y - ROW, height: ROW - 1, rx: 2, class: 'u'});\n"
    "  remember(rest, '[small calls]', narrowStart, narrow, whole).isRest = true;\n"
    "}\n";

/* The boxes that a zoom cuts are its callers. Sums, such as idle, keep their scale. */
static const char svg_script_zoom[] =
    "let focus = null;\n"
    "function shorten(name, room) {\n"
    "  if (room < 11) name = name.replace(/@\\d+$/, '');\n"
    "  const letters = [...name], tail = name.split(/[:.]/).pop().length;\n"
    "  if (letters.length <= room--) return name;\n"
    "  let end = Math.max(Math.ceil(2 * room / 3), tail <= room ? tail : 8);\n"
    "  if (end + 3 > room) end = room;\n"
    "  return [...letters.slice(0, room - end), '…', ...letters.slice(-end)].join('');\n"
    "}\n"
    "function label(box, x, width) {\n"
    "  const room = Math.floor((width - 6) / CHARACTER);\n"
    "  if (room < 1 && !box.text) return;\n"
    "  box.text = set(box.text || add(box.g, 'text', {y: box.y + ROW - 5}), {x: x + 3});\n"
    "  const letters = [...box.name], fits = letters.length <= room;\n"
    "  box.text.textContent = fits ? box.name :\n"
    "    room < 3 ? '' : shorten(box.short || box.name, room);\n"
    "  const share = ' ' + percent(box.samples, box.whole);\n"
    "  if (letters.length + 9 <= room) add(box.text, 'tspan', {opacity: .6}).textContent = share;\n"
    "}\n"
    "function draw() {\n"
    "  const full = svg.getBoundingClientRect().width - 2 * MARGIN;\n"
    "  for (const box of boxes) {\n"
    "    const isZoomed = focus && !box.isSum;\n"
    "    const view = isZoomed ? focus : {start: 0, samples: box.whole};\n"
    "    const from = Math.max(box.start - view.start, 0);\n"
    "    const to = Math.min(box.start + box.samples - view.start, view.samples);\n"
    "    box.g.style.display = from < to ? '' : 'none';\n"
    "    if (from >= to) continue;\n"
    "    const x = MARGIN + full * from / view.samples;\n"
    "    const width = full * (to - from) / view.samples;\n"
    "    set(box.rect, {x, width, opacity: isZoomed && box.y > focus.y ? .45 : 1});\n"
    "    label(box, x, width);\n"
    "  }\n"
    "  const scale = focus ? 0 : full / WIDTH;\n"
    "  for (const funnel of svg.querySelectorAll('path'))\n"
    "    set(funnel, {transform: `translate(${MARGIN * (1 - scale)}) scale(${scale} 1)`});\n"
    "  set(tools, {x: MARGIN + full - TOOLS});\n"
    "}\n"
    "function zoom(box) {\n"
    "  focus = box;\n"
    "  draw();\n"
    "}\n";

/* A sample counts once, at its outermost match. Calls that are not drawn may match too. */
static const char svg_script_search[] =
    "function search() {\n"
    "  const wanted = input.value.toLowerCase();\n"
    "  let matched = 0, unknown = 0, covered = 0, whole = 1;\n"
    "  for (const box of boxes.filter(box => !box.isSum && !box.isRest)) {\n"
    "    const matches = wanted && box.name.toLowerCase().includes(wanted);\n"
    "    box.rect.style.fill = matches ? '#d8a2f5' : '';\n"
    "    whole = box.whole;\n"
    "    if (box.start < covered) continue;\n"
    "    if (matches) {\n"
    "      matched += box.samples;\n"
    "      covered = box.start + box.samples;\n"
    "    } else {\n"
    "      unknown += box.narrow;\n"
    "    }\n"
    "  }\n"
    "  const most = unknown ? ' to ' + percent(matched + unknown, whole) : '';\n"
    "  share.textContent = wanted && `Matched: ${percent(matched, whole)}${most}`;\n"
    "}\n"
    "function reset() {\n"
    "  input.value = '';\n"
    "  search();\n"
    "  zoom(null);\n"
    "}\n";

/* The script makes its own controls, so a picture without it shows none that are dead. */
static const char svg_script_tools[] =
    "const HTML = 'http://www.w3.org/1999/xhtml';\n"
    "const tools = add(svg, 'foreignObject', {y: 6, width: TOOLS, height: 28});\n"
    "const bar = add(tools, 'div', {style: 'font:12px sans-serif;text-align:right'}, HTML);\n"
    "const share = add(bar, 'output', {}, HTML);\n"
    "const input = add(bar, 'input', {placeholder: 'Search', style: 'margin:2px 6px'}, HTML);\n"
    "const button = add(bar, 'button', {title: 'Click a box to zoom. Esc resets too.'}, HTML);\n"
    "button.textContent = 'Reset';\n"
    "button.onclick = reset;\n"
    "input.oninput = search;\n"
    "addEventListener('keydown', event => { if (event.key == 'Escape') reset(); });\n"
    "addEventListener('resize', draw);\n"
    "svg.removeAttribute('viewBox');\n"
    "set(svg, {width: '100%', class: 'live'});\n"
    "const ends = [...svg.querySelectorAll('.h,.w')].map(text =>\n"
    "  text.getBBox().width + 2 * MARGIN + (text.matches('.h') ? TOOLS : 0));\n"
    "svg.style.minWidth = Math.max(...ends) + 'px';\n"
    "if (svg == document.documentElement) document.title = svg.querySelector('.h').textContent;\n"
    "draw();\n"
    "})();\n";

/* clang-format on */

void prof_put_svg_script(struct prof_sink *out)
{
    prof_put_string(out, "<script><![CDATA[\n");
    prof_put_string(out, svg_script_boxes);
    prof_put_string(out, svg_script_zoom);
    prof_put_string(out, svg_script_search);
    prof_put_string(out, svg_script_tools);
    prof_put_string(out, "]]></script>\n");
}
