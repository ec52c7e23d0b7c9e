// Small pieces that several views share.
import type { ReactNode } from "react";
import type { Loaded } from "./api";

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
  /** By label, where each button leads, or false where it leads nowhere. */
  links: Record<string, string | false>;
  /** Says which items are shown. */
  children: ReactNode;
}

export function Pager({ links, children }: PagerProps) {
  return (
    <nav className="pager" aria-label="Pages">
      <span>{children}</span>
      {Object.values(links).some(Boolean) &&
        Object.entries(links).map(([label, href]) => (
          <a key={label} className="button" href={href || undefined} aria-disabled={!href}>
            {label}
          </a>
        ))}
    </nav>
  );
}
