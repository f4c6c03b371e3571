import { useEffect, useRef, useState } from 'preact/hooks';
import uPlot from 'uplot';
import { count, day, minute, sum } from '../format.js';

const DARK = matchMedia('(prefers-color-scheme: dark)');
const WHOLE_STEPS = Array.from({ length: 10 }, (_, power) =>
  [1, 2, 5].map((step) => step * 10 ** power),
).flat();
const compact = new Intl.NumberFormat(undefined, { notation: 'compact' });

interface ChartProps {
  /** Where the first bar starts and how long each is, in milliseconds. */
  start: number;
  width: number;
  /** From the bottom of the stack up. `colour` names a CSS variable. */
  series: { label: string; colour: string; values: number[] }[];
  onPick(this: void, since: number, until: number): void;
}

function optionsFor({ series, width }: ChartProps, onHover: (bar?: number) => void): uPlot.Options {
  const style = getComputedStyle(document.body);
  const colour = (name: string) => style.getPropertyValue(`--${name}`);
  const axis = { stroke: colour('muted'), font: `11px ${style.fontFamily}`, ticks: { show: false } };
  const isMidnight = (time: number) => new Date(time).getHours() + new Date(time).getMinutes() === 0;
  return {
    width: 0,
    height: 0,
    ms: 1,
    legend: { show: false },
    padding: [8, 16, 0, 0],
    cursor: { y: false, points: { show: false }, drag: { x: false, y: false } },
    hooks: { setCursor: [({ cursor }) => onHover(cursor.idx ?? undefined)] },
    scales: {
      x: { range: (_plot, first, last) => [first - width / 2, last + width / 2] },
      y: { range: (_plot, _least, most) => [0, Math.max(4, most * 1.05)] },
    },
    axes: [
      {
        ...axis,
        size: 26,
        space: 72,
        grid: { show: false },
        values: (_plot, times) => times.map((time) => (isMidnight(time) ? day : minute)(time)),
      },
      {
        ...axis,
        size: 44,
        incrs: WHOLE_STEPS,
        grid: { stroke: colour('line'), width: 1 },
        values: (_plot, values) => values.map((value) => compact.format(value)),
      },
    ],
    series: [
      {},
      ...series.toReversed().map((each) => ({
        fill: colour(each.colour),
        width: 0,
        points: { show: false },
        paths: uPlot.paths.bars?.({ size: [0.72, 40] }),
      })),
    ],
  };
}

/** The tallest totals come first, so that each layer is painted over those above it. */
function stacked({ start, width, series }: ChartProps): uPlot.AlignedData {
  const bars = series[0]?.values ?? [];
  const totals = series.map((_series, top) =>
    bars.map((_value, bar) => sum(series.slice(0, top + 1).map(({ values }) => values[bar] ?? 0))),
  );
  return [bars.map((_value, bar) => start + (bar + 0.5) * width), ...totals.toReversed()];
}

export function BarChart(props: ChartProps) {
  const { start, width, series, onPick } = props;
  const frame = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot | undefined>(undefined);
  const [bar, setBar] = useState<number>();
  const [isDark, setDark] = useState(DARK.matches);

  useEffect(() => {
    const element = frame.current as HTMLDivElement;
    const created = (plot.current = new uPlot(optionsFor(props, setBar), stacked(props), element));
    const resizing = new ResizeObserver(() =>
      created.setSize({ width: element.clientWidth, height: element.clientHeight }),
    );
    const restyle = () => setDark(DARK.matches);
    resizing.observe(element);
    DARK.addEventListener('change', restyle);
    return () => {
      DARK.removeEventListener('change', restyle);
      resizing.disconnect();
      created.destroy();
    };
  }, [isDark, width]);
  useEffect(() => plot.current?.setData(stacked(props)), [JSON.stringify([start, series])]);

  const since = start + (bar ?? 0) * width;
  return (
    <figure class="chart">
      <figcaption>
        {series.map(({ label, colour, values }) => (
          <span class="key" style={{ '--key': `var(--${colour})` }}>
            {label} <b>{count(bar === undefined ? sum(values) : (values[bar] ?? 0))}</b>
          </span>
        ))}
        <span class="muted">
          {bar !== undefined && `${day(since)} ${minute(since)}–${minute(since + width)}`}
        </span>
      </figcaption>
      <div ref={frame} aria-hidden="true" onClick={() => bar !== undefined && onPick(since, since + width)} />
    </figure>
  );
}
