// Stands in for a selection that is too large for the browser: the server reduces it to fit.
import { getDomain, HeatmapVis, LineVis } from "@h5web/lib";
import ndarray from "ndarray";
import { address, get, isNumeric, pathOf, product, useLoaded } from "./api";
import { formatCount, formatShape, Pending } from "./parts";
import { rewrite, type Selection } from "./selection";

const LINE_BINS = 2000;
const IMAGE_BINS = 800;
/** A picture more elongated than this is stretched to fill the view. */
const MAX_TRUE_ASPECT = 4;
const FIRST_ROWS = 100;
/** Past this, an overview samples the elements, so that it does not keep the server for minutes. */
const MAX_ELEMENTS_READ = 2 ** 31;

async function getArray(url: string, signal: AbortSignal) {
  const response = await get(url, signal);
  const shape = response.headers.get("X-Shape")?.split(",").map(Number);
  return ndarray(new Float64Array(await response.arrayBuffer()), shape);
}

/** `count` evenly spaced positions from 0 to `end`. */
function positions(count: number, end: number): number[] {
  return Array.from({ length: count }, (_, index) => Math.round((index * end) / (count - 1)));
}

/** The step along each axis that keeps the elements read within bounds. Short axes stay whole. */
function samplingSteps(shape: number[]): number[] {
  const long = shape.filter((length) => length > LINE_BINS);
  const step = Math.ceil((product(shape) / MAX_ELEMENTS_READ) ** (1 / Math.max(long.length, 1)));
  return shape.map((length) => (length > LINE_BINS ? step : 1));
}

function Plot({ selection }: { selection: Selection }) {
  const { dataset, shape } = selection;
  const [height = 0, width] = shape;
  const steps = samplingSteps(shape);
  const select = rewrite(selection, (axis) => (steps[axis] === 1 ? ":" : `::${steps[axis]}`));
  // A third axis holds a picture's colours, which are averaged.
  const to = [IMAGE_BINS, IMAGE_BINS, 1].slice(0, shape.length).join();
  const query = width ? { reduce: "mean", to } : { reduce: "minmax", to: LINE_BINS };
  const loaded = useLoaded(address(pathOf(dataset), { select, ...query }), getArray);
  if (!loaded.value) {
    return <Pending of={loaded} />;
  }

  const { data, shape: bins } = loaded.value;
  const [rows = 0, columns = 0] = bins;
  const domain = getDomain(data);
  const sampled = steps.some((step) => step > 1) ? ", sampled" : "";
  return width ? (
    <HeatmapVis
      title={`${dataset.name}: mean of each block${sampled}`}
      dataArray={ndarray(data, [rows, columns])}
      domain={domain}
      aspect={Math.max(width / height, height / width) <= MAX_TRUE_ASPECT ? "equal" : "auto"}
      abscissaParams={{ value: positions(columns + 1, width) }}
      ordinateParams={{ value: positions(rows + 1, height) }}
    />
  ) : (
    <LineVis
      title={`${dataset.name}: least and greatest of each stretch${sampled}`}
      dataArray={ndarray(data)}
      domain={domain}
      abscissaParams={{ value: positions(data.length, height - 1) }}
    />
  );
}

function FirstRows({ selection }: { selection: Selection }) {
  const select = rewrite(selection, () => `0:${FIRST_ROWS}`);
  const url = address(pathOf(selection.dataset), { select, format: "json", int64: "string" });
  const rows = useLoaded<unknown[]>(url);
  if (!rows.value) {
    return <Pending of={rows} />;
  }
  return <pre>{rows.value.map((row) => JSON.stringify(row)).join("\n")}</pre>;
}

export function Overview({ selection }: { selection: Selection }) {
  const numeric = isNumeric(selection.dataset);
  return (
    <section className="overview" aria-label="Overview">
      <header className="warning">
        {formatShape(selection.shape)} elements are more than a browser can hold, so this is{" "}
        {numeric ? "an overview made by the server." : `the first ${formatCount(FIRST_ROWS)} rows.`}
      </header>
      {numeric ? <Plot selection={selection} /> : <FirstRows selection={selection} />}
    </section>
  );
}
