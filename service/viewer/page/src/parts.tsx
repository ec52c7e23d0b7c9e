// Small pieces that several views share.
import type { ReactNode } from "react";
import type { Loaded } from "./api";
import { linkTo, type Place } from "./place";

export function formatCount(count: number): string {
  return count.toLocaleString("en");
}

export function formatShape(shape: number[]): string {
  return shape.map(formatCount).join(" × ");
}

export function formatBytes(bytes: number): string {
  const units = ["B", "kB", "MB", "GB", "TB", "PB"];
  const step = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), units.length - 1);
  return `${Number((bytes / 1000 ** step).toPrecision(3))} ${units[step]}`;
}

export function Notice({ title, children }: { title: string; children: ReactNode }) {
  return (
    <div className="notice" role="status">
      <h2>{title}</h2>
      <p>{children}</p>
    </div>
  );
}

/** What stands in for something that has not loaded, or could not. */
export function Pending({ of }: { of: Loaded<unknown> }) {
  if (of.error) {
    return <Notice title="This cannot be shown">{of.error.message}</Notice>;
  }
  return <div className="spinner" role="progressbar" aria-label="Loading" />;
}

interface PagerProps {
  place: Place;
  size: number;
  more: boolean;
  /** Says which items are shown. */
  children: ReactNode;
}

export function Pager({ place: { path, offset }, size, more, children }: PagerProps) {
  const previous = offset > 0 ? linkTo(path, offset - size) : undefined;
  const next = more ? linkTo(path, offset + size) : undefined;
  return (
    <nav className="pager" aria-label="Pages">
      <span>{children}</span>
      {(previous || next) && (
        <>
          <a className="button" href={previous} aria-disabled={!previous}>
            Previous
          </a>
          <a className="button" href={next} aria-disabled={!next}>
            Next
          </a>
        </>
      )}
    </nav>
  );
}
