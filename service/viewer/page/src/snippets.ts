// The request for a node, as a user would write it. Addresses are percent-encoded, so that no name
// from a file can leave its quotes.
import { address, isNumeric, type Node, needsToken, pathOf, product, type Query } from "./api";

/** An example asks for about this many elements at most, so that it is safe to paste. */
const EXAMPLE_ELEMENTS = { npy: 4_000_000, json: 10_000 };
const EXAMPLE_VARIABLE_ELEMENTS = 10;

type Format = "npy" | "json";

function hasFixedSize({ dtype }: Node): boolean {
  return !JSON.stringify(dtype).includes('"|O"');
}

/** The leading corner of a large dataset, whole along the last axes. */
function exampleSelection(node: Node, shape: number[], format: Format): Query {
  let room = hasFixedSize(node) ? EXAMPLE_ELEMENTS[format] : EXAMPLE_VARIABLE_ELEMENTS;
  if (product(shape) <= room) {
    return {};
  }
  const slices: string[] = [];
  for (const length of [...shape].reverse()) {
    slices.unshift(length <= room ? ":" : `0:${room}`);
    room = Math.max(1, Math.floor(room / length));
  }
  const select = slices.join().replace(/(,:)+$/, "");
  return select.includes(",") ? { select } : { rows: select };
}

function exampleAddress(node: Node, format: Format): string {
  if (node.kind !== "dataset") {
    return address(pathOf(node));
  }
  return address(pathOf(node), { ...exampleSelection(node, node.shape ?? [], format), format });
}

function suitsNumpy(node: Node): boolean {
  return node.kind === "dataset" && Boolean(node.shape) && hasFixedSize(node);
}

function curl(node: Node): string {
  const token = needsToken ? ' -H "Authorization: Bearer $TOKEN"' : "";
  return suitsNumpy(node) && isNumeric(node) && node.shape?.length
    ? `curl${token} '${exampleAddress(node, "npy")}' -o data.npy`
    : `curl${token} '${exampleAddress(node, "json")}'`;
}

function python(node: Node): string {
  const url = exampleAddress(node, suitsNumpy(node) ? "npy" : "json");
  const source = needsToken
    ? `request.Request("${url}", headers={"Authorization": f"Bearer {token}"})`
    : `"${url}"`;
  const [imports, load] = suitsNumpy(node)
    ? ["io, numpy", "numpy.load(io.BytesIO(reply.read()))"]
    : ["json", "json.load(reply)"];
  return [
    `import ${imports}`,
    "from urllib import request",
    `reply = request.urlopen(${source})`,
    `data = ${load}`,
  ].join("\n");
}

function javascript(node: Node): string {
  const options = needsToken ? ', { headers: { Authorization: "Bearer " + token } }' : "";
  return [
    `const reply = await fetch("${exampleAddress(node, "json")}"${options});`,
    "const data = await reply.json();",
  ].join("\n");
}

export const SNIPPETS = { curl, Python: python, JavaScript: javascript };
