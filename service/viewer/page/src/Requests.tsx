// The bar at the bottom: what the current node is, and how to ask for it from a program.
import { useRef, useState } from "react";
import { address, getNode, type Node, useLoaded } from "./api";
import { formatBytes, formatShape } from "./parts";
import { SNIPPETS } from "./snippets";

type Language = keyof typeof SNIPPETS;

const TYPE_NAMES: Record<string, string> = { i: "int", u: "uint", f: "float", c: "complex" };

/** Says "float32" for "<f4", and nothing where elements vary in size. */
function describeType(dtype: Node["dtype"] = ""): string {
  if (Array.isArray(dtype)) {
    return `${dtype.length} fields`;
  }
  const name = TYPE_NAMES[dtype.charAt(1)];
  return name ? `${name}${Number(dtype.slice(2)) * 8}` : dtype.replace("|O", "");
}

function describe({ kind, shape, dtype, bytes, filters = [] }: Node): string {
  if (kind !== "dataset") {
    return kind;
  }
  const facts = [
    shape ? (shape.length > 0 ? `shape ${formatShape(shape)}` : "scalar") : "empty",
    describeType(dtype),
    bytes && formatBytes(bytes),
    filters.map(({ name }) => name).join(", "),
  ];
  return facts.filter(Boolean).join(" · ");
}

function Snippet({ text }: { text: string }) {
  const code = useRef<HTMLPreElement>(null);
  const [outcome, setOutcome] = useState("Copy");
  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      setOutcome("Copied");
    } catch {
      // Browsers keep the clipboard from a page that comes over plain HTTP from another machine.
      getSelection()?.selectAllChildren(code.current as HTMLElement);
      setOutcome("Press Ctrl+C");
    }
  }
  return (
    <div className="snippet">
      <pre ref={code}>{text}</pre>
      <button type="button" className="button" onClick={copy}>
        {outcome}
      </button>
    </div>
  );
}

export function Requests({ path, inspectable }: { path: string; inspectable?: boolean }) {
  const [language, setLanguage] = useState<Language>("curl");
  const { value: node, error } = useLoaded(path, getNode);
  const text = node ? SNIPPETS[language](node) : "";
  return (
    <footer>
      <div className="toolbar">
        <div className="tabs">
          {(Object.keys(SNIPPETS) as Language[]).map((name) => (
            <button
              key={name}
              type="button"
              aria-current={name === language}
              onClick={() => setLanguage(name)}
            >
              {name}
            </button>
          ))}
        </div>
        <span className="facts muted">{node ? describe(node) : error?.message}</span>
        <a href={address(path)}>Metadata</a>
        {inspectable && <a href={address(path, {}, "inspect")}>Structure</a>}
      </div>
      {node?.notice && <p className="warning">{node.notice}</p>}
      <Snippet key={text} text={text} />
    </footer>
  );
}
