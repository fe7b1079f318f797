// The part of dygraphs that the page uses. Debian packages no types for it.

type ChartRow = (number | null)[];
type Tick = { v: number; label: string };
type Ticker = (min: number, max: number, pixels: number) => Tick[];

interface ChartAxis {
  ticker?: Ticker;
  drawAxis?: boolean;
  drawGrid?: boolean;
  logscale?: boolean;
  axisLabelWidth?: number;
}

interface ChartOptions {
  file?: ChartRow[];
  labels?: string[];
  colors?: string[];
  series?: Record<string, ChartOptions>;
  axes?: { x: ChartAxis; y: ChartAxis };
  dateWindow?: [number, number];
  valueRange?: [number, number];
  legend?: "never";
  stepPlot?: boolean;
  fillGraph?: boolean;
  fillAlpha?: number;
  strokeWidth?: number;
  drawPoints?: boolean;
  pointSize?: number;
  connectSeparatedPoints?: boolean;
  highlightCircleSize?: number;
  axisLabelFontSize?: number;
  axisLineColor?: string;
  gridLineColor?: string;
  gridLineWidth?: number;
  rightGap?: number;
  xRangePad?: number;
  plotter?: (event: {
    drawingContext: CanvasRenderingContext2D;
    dygraph: Dygraph;
    points: { canvasx: number; canvasy: number }[];
  }) => void;
  interactionModel?: Record<string, never>;
  drawCallback?: (chart: Dygraph, isFirst: boolean) => void;
  highlightCallback?: (event: MouseEvent, x: number, points: object[], row: number) => void;
  unhighlightCallback?: () => void;
}

declare class Dygraph {
  constructor(element: HTMLElement, rows: ChartRow[], options: ChartOptions);
  updateOptions(options: ChartOptions): void;
  xAxisRange(): [number, number];
  toDomXCoord(x: number): number;
  toDomYCoord(y: number): number;
  getArea(): { x: number; y: number; w: number; h: number };
}
