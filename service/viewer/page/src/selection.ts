// The part of a dataset that H5Web asks for, and whether a browser can hold it.
import { isNumeric, type Node, product } from "./api";

/** The most elements that H5Web draws without stalling the tab. */
const MAX_IMAGE_ELEMENTS = 2 ** 25;
const MAX_LINE_ELEMENTS = 2 ** 21;
const MAX_TEXT_ELEMENTS = 2 ** 19;

export interface Selection {
  dataset: Node;
  /** Per axis of the dataset, an index or ":". */
  items: string[];
  /** The lengths of the axes that are taken whole. */
  shape: number[];
}

/** `text` is as H5Web writes it, such as "3,:,:"; without it, the whole dataset. */
export function parseSelection(dataset: Node, text?: string): Selection {
  const shape = dataset.shape ?? [];
  const items = text?.split(",") ?? shape.map(() => ":");
  return { dataset, items, shape: shape.filter((_, axis) => items[axis] === ":") };
}

export function isTooLarge({ dataset, shape }: Selection): boolean {
  if (!isNumeric(dataset) && !/^.c/.test(String(dataset.dtype))) {
    return product(shape) > MAX_TEXT_ELEMENTS;
  }
  return product(shape) > (shape.length > 1 ? MAX_IMAGE_ELEMENTS : MAX_LINE_ELEMENTS);
}

/** A value for `select=`: `whole` gives the item for each whole axis, in turn. */
export function rewrite({ items }: Selection, whole: (axis: number) => string): string {
  let axis = 0;
  return items.map((item) => (item === ":" ? whole(axis++) : item)).join();
}
