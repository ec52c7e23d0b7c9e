// A folder: a page of its folders and files.
import { FiBox, FiFolder, FiImage } from "react-icons/fi";
import { address, type Node, pathOf, useLoaded } from "./api";
import { Notice, Pager, Pending } from "./parts";
import { linkTo, type Place } from "./place";
import { Requests } from "./Requests";

const PAGE_SIZE = 200;

const KINDS = {
  folder: { label: "Folder", Icon: FiFolder },
  hdf5: { label: "HDF5", Icon: FiBox },
  recordio: { label: "RecordIO", Icon: FiImage },
};

function Entry({ node }: { node: Node }) {
  const kind = node.format ?? "folder";
  const { label, Icon } = KINDS[kind];
  return (
    <li>
      <a href={linkTo(pathOf(node))}>
        <Icon className={kind} aria-hidden />
        <span className="name">{node.name}</span>
        <span className="muted">{label}</span>
      </a>
    </li>
  );
}

function Listing({ place, folder }: { place: Place; folder: Node }) {
  const entries = folder.children ?? [];
  if (entries.length === 0) {
    return (
      <Notice title="Nothing here yet">
        HDF5, netCDF-4 and RecordIO files appear as soon as they are put in this folder.
      </Notice>
    );
  }
  const links = {
    First: place.after !== "" && linkTo(place.path),
    Next: folder.next ? `${linkTo(place.path)}?${folder.next.match(/after=[^&]*/)}` : false,
  } as const;
  return (
    <div className="sheet">
      <ul className="entries">
        {entries.map((entry) => (
          <Entry key={entry.href} node={entry} />
        ))}
      </ul>
      <Pager links={links}>
        {entries.length} {entries.length === 1 ? "item" : "items"}
        {(links.First || links.Next) && " on this page"}
      </Pager>
    </div>
  );
}

export function Folder({ place }: { place: Place }) {
  const url = address(place.path, { limit: PAGE_SIZE, ...(place.after && { after: place.after }) });
  const folder = useLoaded<Node>(url);
  return (
    <>
      <main key={url}>
        {folder.value ? <Listing place={place} folder={folder.value} /> : <Pending of={folder} />}
      </main>
      <Requests path={place.path} />
    </>
  );
}
