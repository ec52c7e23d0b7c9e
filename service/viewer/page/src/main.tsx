// The page: breadcrumbs above whichever view suits the place in the address.
import { lazy, Suspense, useEffect, useState } from "react";
import { createRoot } from "react-dom/client";
import { address, getJson, getNode, type Node, pathOf, product, useLoaded } from "./api";
import { Folder } from "./Folder";
import { Notice, Pending } from "./parts";
import { decodePath, joinPath, linkTo, type Place, splitPath, usePlace } from "./place";
import { Records } from "./Records";

const Hdf5 = lazy(() =>
  import("./Hdf5").catch(() => ({
    default: () => <Notice title="The HDF5 viewer did not load">Reload the page.</Notice>,
  })),
);

interface File {
  path: string;
  format: Node["format"];
}

/** What a file opens on: its largest dataset at the top, unless NeXus names a default. */
async function findOpening(file: string, signal: AbortSignal): Promise<string> {
  const { attributes = {}, children = [] } = await getJson<Node>(address(file), signal);
  const size = ({ shape }: Node) => (shape?.length ? product(shape) : 0);
  const [largest] = children.filter(size).sort((a, b) => size(b) - size(a));
  return largest && !("default" in attributes) ? pathOf(largest) : file;
}

/** The file that a path leads into, or null if it names a folder. */
async function findFile(path: string, signal: AbortSignal): Promise<File | null> {
  let prefix = "";
  for (const segment of splitPath(path)) {
    prefix += `/${segment}`;
    const { format } = await getNode(prefix, signal);
    if (format === "hdf5" && prefix === path) {
      location.replace(linkTo(await findOpening(path, signal)));
    }
    if (format) {
      return { path: prefix, format };
    }
  }
  return null;
}

function View({ place }: { place: Place }) {
  // Moving about within a file looks nothing up and keeps its view, and so H5Web's state.
  const [opened, setOpened] = useState<File | null>(null);
  const inside = opened && `${place.path}/`.startsWith(`${opened.path}/`) ? opened : undefined;
  const found = useLoaded(inside ? "" : place.path, findFile);
  const file = inside ?? found.value;
  if (file !== undefined && file !== opened) {
    setOpened(file);
  }

  if (file === undefined) {
    return <Pending of={found} />;
  }
  if (file === null) {
    return <Folder place={place} />;
  }
  if (file.format === "recordio") {
    return <Records file={file.path} place={place} />;
  }
  return (
    <Suspense fallback={<Pending of={{}} />}>
      <Hdf5 key={file.path} file={file.path} place={place} />
    </Suspense>
  );
}

function Breadcrumbs({ path }: { path: string }) {
  const segments = splitPath(path);
  return (
    <nav className="breadcrumbs" aria-label="Breadcrumbs">
      <a className="brand" href={linkTo("")}>
        slabd
      </a>
      {segments.map((segment, index) => {
        const prefix = joinPath(segments.slice(0, index + 1));
        return (
          <a key={prefix} href={linkTo(prefix)} aria-current={prefix === path ? "page" : undefined}>
            {decodePath(segment)}
          </a>
        );
      })}
    </nav>
  );
}

function Page() {
  const place = usePlace();
  useEffect(() => {
    document.title = place.path ? `${decodePath(place.path).slice(1)} · slabd` : "slabd";
  }, [place.path]);
  return (
    <>
      <Breadcrumbs path={place.path} />
      <View place={place} />
    </>
  );
}

createRoot(document.getElementById("viewer") as HTMLElement).render(<Page />);
