// A RecordIO file: a paged grid of its images and labels, or of its plain records.
import { type FormEvent, useState } from "react";
import { FiFile } from "react-icons/fi";
import { address, getJson, type Node, pathOf, useLoaded } from "./api";
import { formatBytes, formatCount, Notice, Pager, Pending } from "./parts";
import { linkTo, type Place } from "./place";
import { Requests } from "./Requests";

const PAGE_SIZE = 60;
const LABELS_SHOWN = 4;

interface Row {
  row: number;
  key: string;
  size: number;
  /** Only in a file of images. */
  labels?: unknown[];
}

interface Page {
  datasets: Node[];
  total: number;
  rows: Row[];
}

/** `key` is the file's path, "?" and the first row. */
async function loadPage(key: string, signal: AbortSignal): Promise<Page> {
  const [file = "", start] = key.split("?");
  const first = Number(start);
  const { children: datasets = [] } = await getJson<Node>(address(file), signal);

  const total = datasets[0]?.shape?.[0] ?? 0;
  const end = Math.min(first + PAGE_SIZE, total);
  const query = { rows: `${first}:${end}`, format: "json", int64: "string" };
  const column = (name: string) =>
    datasets.some((dataset) => dataset.name === name)
      ? getJson<unknown[]>(address(`${file}/${name}`, query), signal)
      : undefined;
  const [keys = [], sizes, labels] = await Promise.all(["keys", "sizes", "labels"].map(column));
  const rows = keys.map((value, index) => ({
    row: first + index,
    key: String(value),
    size: Number(sizes?.[index]),
    labels: labels && [labels[index]].flat(),
  }));
  return { datasets, total, rows };
}

function formatLabels(labels: unknown[]): string {
  const shown = labels.slice(0, LABELS_SHOWN).map((label) => label ?? "NaN");
  return shown.join(", ") + (labels.length > LABELS_SHOWN ? ", …" : "");
}

function Card({ file, record: { row, key, size, labels } }: { file: string; record: Row }) {
  const [pictured, setPictured] = useState(labels !== undefined);
  const url = address(`${file}/${pictured ? "images" : "records"}`, { rows: row });
  return (
    <li>
      <a href={url} title={`Row ${row}, key ${key}, ${formatBytes(size)}`}>
        {pictured ? (
          <img src={url} alt={`Record ${key}`} loading="lazy" onError={() => setPictured(false)} />
        ) : (
          <span className="plain muted">
            <FiFile aria-hidden />
            {formatBytes(size)}
          </span>
        )}
        <span className="caption">
          <span className="muted">{key}</span>
          {labels && labels.length > 0 && <span className="label">{formatLabels(labels)}</span>}
        </span>
      </a>
    </li>
  );
}

function Toolbar({ place, page }: { place: Place; page: Page }) {
  const end = place.row + page.rows.length;
  const links = {
    Previous: place.row > 0 && linkTo(place.path, place.row - PAGE_SIZE),
    Next: end < page.total && linkTo(place.path, end),
  };
  function jump(event: FormEvent<HTMLFormElement>) {
    event.preventDefault();
    location.hash = linkTo(place.path, Number(new FormData(event.currentTarget).get("row")));
  }
  return (
    <div className="toolbar">
      <nav className="tabs" aria-label="Datasets">
        {page.datasets.map((dataset) => (
          <a
            key={dataset.href}
            href={linkTo(pathOf(dataset), place.row)}
            aria-current={pathOf(dataset) === place.path}
          >
            {dataset.name}
          </a>
        ))}
      </nav>
      {page.total > PAGE_SIZE && (
        <form onSubmit={jump}>
          <input
            name="row"
            type="number"
            min={0}
            max={page.total - 1}
            placeholder="Go to row"
            aria-label="Go to row"
          />
        </form>
      )}
      <Pager links={links}>
        Rows {formatCount(place.row)} to {formatCount(end - 1)} of {formatCount(page.total)}
      </Pager>
    </div>
  );
}

function Grid({ file, place, page }: { file: string; place: Place; page: Page }) {
  if (page.rows.length === 0) {
    return (
      <Notice title="No records here">
        The file has {formatCount(page.total)}. <a href={linkTo(file)}>Go to its start</a>
      </Notice>
    );
  }
  return (
    <div className="sheet wide">
      <Toolbar place={place} page={page} />
      <ul className="records">
        {page.rows.map((record) => (
          <Card key={record.row} file={file} record={record} />
        ))}
      </ul>
    </div>
  );
}

export function Records({ file, place: asked }: { file: string; place: Place }) {
  const place = asked.path === file ? { ...asked, path: `${file}/records` } : asked;
  const page = useLoaded(`${file}?${place.row}`, loadPage);
  return (
    <>
      <main key={place.row}>
        {page.value ? <Grid file={file} place={place} page={page.value} /> : <Pending of={page} />}
      </main>
      <Requests path={place.path} />
    </>
  );
}
