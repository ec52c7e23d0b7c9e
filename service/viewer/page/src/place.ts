// Where the user is. It lives in the address's fragment, as "#/runs/train.rec?row=60", so that
// plain links navigate, history works and any view can be shared.
import { useSyncExternalStore } from "react";
import { encodeName } from "./api";

export interface Place {
  /** Percent-encoded; "" for the top. */
  path: string;
  /** The first row on show, in a RecordIO file. */
  row: number;
  /** The entry after which a folder's page starts; "" for its first page. */
  after: string;
}

function subscribe(onChange: () => void) {
  addEventListener("hashchange", onChange);
  return () => removeEventListener("hashchange", onChange);
}

export function usePlace(): Place {
  const hash = useSyncExternalStore(subscribe, () => location.hash);
  const [path = "", query] = hash.slice(1).split("?");
  const parameters = new URLSearchParams(query);
  const row = Number(parameters.get("row"));
  return {
    path: joinPath(splitPath(path)),
    row: Number.isSafeInteger(row) && row > 0 ? row : 0,
    after: parameters.get("after") ?? "",
  };
}

export function linkTo(path: string, row = 0): string {
  return `#${path || "/"}${row > 0 ? `?row=${row}` : ""}`;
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
