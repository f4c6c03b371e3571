export const STYLE = `
@page { size: A4 landscape; margin: 14mm; }
:root { --text: #1a1f29; --page: #fff; --muted: #5f6878; --line: #e4e7ec; --link: #2a58c8; --good: #17703f; --bad: #b92d2d; --cut: #8f5a00; }
@media screen and (prefers-color-scheme: dark) {
  :root { color-scheme: dark; --text: #e3e7ee; --page: #0f1217; --muted: #96a0b0; --line: #29303b; --link: #8aa9ff; --good: #62cb90; --bad: #ff8a85; --cut: #eab657; }
}
body { max-width: 1180px; margin: 32px auto; padding: 0 20px; color: var(--text); background: var(--page); font: 13px/1.45 system-ui, sans-serif; }
h1 { margin: 0; font-size: 24px; }
h2 { margin: 32px 0 8px; padding-bottom: 4px; border-bottom: 2px solid; font-size: 17px; }
h3 { margin: 18px 0 4px; font-size: 13px; }
h2, h3, h3 + p { break-after: avoid; }
h3 span, .muted, th { color: var(--muted); font-weight: 400; }
p { margin: 4px 0; }
nav { display: flex; flex-wrap: wrap; gap: 4px 14px; }
nav a { color: var(--link); }
@media screen { .table { overflow-x: auto; } }
table { width: 100%; border-collapse: collapse; font-size: 12px; }
th, td { padding: 4px 12px 4px 0; border-bottom: 1px solid var(--line); text-align: left; vertical-align: top; }
td { max-width: 420px; overflow-wrap: break-word; }
td:has(code) { min-width: 160px; }
tr, .verdict, .figures { break-inside: avoid; }
time, .number { white-space: nowrap; font-variant-numeric: tabular-nums; }
code, pre { margin: 0; font: 11px/1.5 ui-monospace, Menlo, Consolas, monospace; overflow-wrap: anywhere; white-space: pre-wrap; }
code { unicode-bidi: isolate-override; }
td:has(pre) { width: 55%; min-width: 320px; max-width: none; }
table:not(:has(pre, th:nth-child(3))) { width: auto; min-width: min(100%, 360px); }
pre + pre { margin-top: 6px; }
.verdict { margin: 16px 0; padding: 10px 14px; border: 1px solid; border-left-width: 5px; overflow-wrap: anywhere; }
.good { color: var(--good); }
.bad { color: var(--bad); }
.cut { color: var(--cut); font-weight: 600; }
.figures { display: grid; grid-template-columns: repeat(auto-fit, minmax(100px, 1fr)); gap: 10px; margin: 16px 0; }
.figures b { display: block; font-size: 20px; }
@media print { body { max-width: none; margin: 0; padding: 0; } nav { display: none; } }
`;
