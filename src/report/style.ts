export const STYLE = `
@page { size: A4 landscape; margin: 14mm; }
body { max-width: 1180px; margin: 32px auto; padding: 0 20px; color: #1a1f29; background: #fff; font: 13px/1.45 system-ui, sans-serif; }
h1 { margin: 0; font-size: 24px; }
h2 { margin: 32px 0 8px; padding-bottom: 4px; border-bottom: 2px solid; font-size: 17px; }
h3 { margin: 18px 0 4px; font-size: 13px; }
h2, h3, h3 + p { break-after: avoid; }
h3 span, .muted, th { color: #5f6878; font-weight: 400; }
p { margin: 4px 0; }
nav a { margin-right: 14px; color: #2a58c8; }
table { width: 100%; border-collapse: collapse; font-size: 12px; }
th, td { padding: 4px 12px 4px 0; border-bottom: 1px solid #e4e7ec; text-align: left; vertical-align: top; }
td { max-width: 420px; overflow-wrap: break-word; }
tr, .verdict, .figures { break-inside: avoid; }
time, .number { white-space: nowrap; font-variant-numeric: tabular-nums; }
code, pre { margin: 0; font: 11px/1.5 ui-monospace, Menlo, Consolas, monospace; overflow-wrap: anywhere; white-space: pre-wrap; }
code { unicode-bidi: isolate-override; }
td:has(pre) { width: 55%; max-width: none; }
pre + pre { margin-top: 6px; }
.verdict { margin: 16px 0; padding: 10px 14px; border: 1px solid; border-left-width: 5px; overflow-wrap: anywhere; }
.good { color: #17703f; }
.bad { color: #b92d2d; }
.cut { color: #8f5a00; font-weight: 600; }
.figures { display: grid; grid-template-columns: repeat(auto-fit, minmax(110px, 1fr)); gap: 10px; margin: 16px 0; }
.figures b { display: block; font-size: 20px; }
@media print { body { max-width: none; margin: 0; padding: 0; } nav { display: none; } }
`;
