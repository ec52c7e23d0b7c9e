// slabd's own API, as docs/api.md describes it. Paths here are percent-encoded, as "/a%20b.h5/x".
import { useEffect, useState } from "react";

/** The server's address, with its base path: this script lies in its /viewer/. */
export const SERVER = location.origin + new URL("..", import.meta.url).pathname.slice(0, -1);

export interface Node {
  kind: "directory" | "group" | "dataset" | "datatype" | "broken";
  name: string;
  href: string;
  format?: "hdf5" | "recordio";
  attributes?: Record<string, unknown>;
  children?: Node[];
  next?: string | null;
  shape?: number[] | null;
  dtype?: string | unknown[];
  filters?: { name: string }[];
  bytes?: number | null;
  /** A flaw that leaves the rest readable. */
  notice?: string;
}

export type Query = Record<string, string | number>;

/** Whether replies are marked private, as they are when the server asks for a token. */
export let needsToken = false;

export function address(path: string, query: Query = {}, route = "datasets"): string {
  const pairs = Object.entries(query).map(([name, value]) => {
    return `${name}=${encodeName(String(value)).replace(/%3A|%2C/g, decodeURIComponent)}`;
  });
  return `${SERVER}/${route}${path}${pairs.length > 0 ? "?" : ""}${pairs.join("&")}`;
}

/** Leaves nothing that a shell or a string literal would take for its own. */
export function encodeName(name: string): string {
  return encodeURIComponent(name).replace(
    /[!'()*]/g,
    (c) => `%${c.charCodeAt(0).toString(16).toUpperCase()}`,
  );
}

export function pathOf(node: Node): string {
  return (location.origin + node.href).slice(address("").length).replace(/\/$/, "");
}

export function product(lengths: number[]): number {
  return lengths.reduce((total, length) => total * length, 1);
}

/** Whether the elements are single real numbers, which the server can reduce. */
export function isNumeric({ dtype }: Node): boolean {
  return typeof dtype === "string" && /^.[biuf]/.test(dtype);
}

export async function get(url: string, signal?: AbortSignal): Promise<Response> {
  const response = await fetch(url, { signal }).catch((cause) => {
    throw new Error("The server does not answer. Is slabd still running?", { cause });
  });
  if (!response.ok) {
    const body = await response.json().catch(() => ({}));
    throw new Error(body.message ?? `The server answered ${response.status}.`);
  }
  needsToken ||= response.headers.get("Cache-Control")?.includes("private") ?? false;
  return response;
}

export async function getJson<T>(url: string, signal?: AbortSignal): Promise<T> {
  return (await get(url, signal)).json();
}

export function getNode(path: string, signal?: AbortSignal): Promise<Node> {
  return getJson(address(path, { depth: 0 }), signal);
}

/** Neither field is set while loading. */
export interface Loaded<T> {
  value?: T;
  error?: Error;
}

/** Loads whenever `key` changes, and abandons the load before. `load` must be a stable function. */
export function useLoaded<T>(
  key: string,
  load: (key: string, signal: AbortSignal) => Promise<T> = getJson,
): Loaded<T> {
  const [state, setState] = useState<Loaded<T> & { key?: string }>({});
  useEffect(() => {
    const controller = new AbortController();
    const settle = (result: Loaded<T>) => controller.signal.aborted || setState({ key, ...result });
    load(key, controller.signal).then(
      (value) => settle({ value }),
      (error) => settle({ error }),
    );
    return () => controller.abort();
  }, [key, load]);
  return state.key === key ? state : {};
}
