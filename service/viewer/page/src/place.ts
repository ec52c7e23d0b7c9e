// Where the user is. It lives in the address's fragment, as "#/run7.h5/scan?offset=60", so that
// plain links navigate, history works and any view can be shared.
import { useSyncExternalStore } from "react";
import { encodeName } from "./api";

export interface Place {
  /** Percent-encoded; "" for the top. */
  path: string;
  /** The first item of a paged view. */
  offset: number;
}

function subscribe(onChange: () => void) {
  addEventListener("hashchange", onChange);
  return () => removeEventListener("hashchange", onChange);
}

export function usePlace(): Place {
  const hash = useSyncExternalStore(subscribe, () => location.hash);
  const [path = "", query] = hash.slice(1).split("?");
  const offset = Number(new URLSearchParams(query).get("offset"));
  return {
    path: joinPath(splitPath(path)),
    offset: Number.isSafeInteger(offset) && offset > 0 ? offset : 0,
  };
}

export function linkTo(path: string, offset = 0): string {
  return `#${path || "/"}${offset > 0 ? `?offset=${offset}` : ""}`;
}

export function splitPath(path: string): string[] {
  return path.split("/").filter(Boolean);
}

export function joinPath(segments: string[]): string {
  return segments.map((segment) => `/${segment}`).join("");
}

export function encodePath(text: string): string {
  return joinPath(splitPath(text).map(encodeName));
}

/** As on the server, bytes that are not UTF-8 become the code points of their values. */
export function decodePath(path: string): string {
  return path.replace(/(%[0-9a-f]{2})+/gi, (bytes) => {
    try {
      return decodeURIComponent(bytes);
    } catch {
      return bytes.replace(/%(..)/g, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
    }
  });
}
