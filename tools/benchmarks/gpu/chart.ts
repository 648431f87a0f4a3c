// Draws each kernel's ratio as a bar of an SVG picture.

export interface Bar {
  readonly label: string;
  readonly ratio: number;
}

const ROW: number = 22;
const TOP: number = 34;
const LEFT: number = 140;
const PER_UNIT: number = 240;

function text(x: number, y: number, content: string, anchor: string = 'start'): string {
  const escaped = content.replaceAll(/[<&]/g, (character) => `&#${character.charCodeAt(0)};`);
  return `<text x="${x.toFixed(1)}" y="${y}" text-anchor="${anchor}">${escaped}</text>`;
}

export function drawChart(title: string, bars: readonly Bar[]): string {
  const valuesAt = LEFT + PER_UNIT * Math.max(1, ...bars.map(({ ratio }) => ratio)) + 10;
  const [width, height] = [Math.ceil(valuesAt) + 44, TOP + ROW * bars.length + 8];
  const rows = bars.flatMap(({ label, ratio }, index) => {
    const y = TOP + ROW * index;
    const bar = `<rect x="${LEFT}" y="${y}" width="${(PER_UNIT * ratio).toFixed(1)}" height="16" fill="#3b78b4"/>`;
    return [text(LEFT - 8, y + 13, label, 'end'), bar, text(valuesAt, y + 13, ratio.toFixed(2))];
  });
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" font-family="sans-serif" font-size="13">`,
    `<rect width="${width}" height="${height}" fill="#fff"/>`,
    text(8, 18, title),
    ...rows,
    `<path d="M${LEFT + PER_UNIT} ${TOP - 6}V${height - 6}" stroke="#222" stroke-dasharray="4 3"/>`,
    '</svg>\n',
  ].join('\n');
}
