// An HDF5 file: H5Web, over slabd's h5grove routes, kept in step with the page's address.
import { App, createBasicFetcher, type Fetcher, H5GroveProvider } from "@h5web/app";
import { useEffect, useMemo, useRef, useState } from "react";
import { getNode, SERVER } from "./api";
import { Overview } from "./Overview";
import { decodePath, encodePath, linkTo, type Place } from "./place";
import { Requests } from "./Requests";
import { isTooLarge, parseSelection } from "./selection";

const ROOM_FOR_SIDEBAR = "(min-width: 46rem)";

/**
 * Turns down values that would freeze the tab. H5Web renders a failed request's message where the
 * plot would be, so the overview goes there as that message, beside H5Web's own slicing controls.
 */
function guardedFetcher(file: string): Fetcher {
  const fetcher = createBasicFetcher();
  return async (url, parameters, options) => {
    if (url.endsWith("/data")) {
      const dataset = await getNode(file + encodePath(parameters.path ?? ""));
      const selection = parseSelection(dataset, parameters.selection);
      if (isTooLarge(selection)) {
        throw Object.assign(new Error(), { message: <Overview selection={selection} /> });
      }
    }
    return fetcher(url, parameters, options);
  };
}

interface Props {
  file: string;
  place: Place;
}

/** H5Web neither reports its selection nor accepts a new one: watch its tree, and restart it. */
function Explorer({ file, place }: Props) {
  const wanted = decodePath(place.path.slice(file.length)) || "/";
  const [shown, setShown] = useState(wanted);
  const [restarts, setRestarts] = useState(0);
  const [followed, setFollowed] = useState(wanted);
  if (wanted !== followed) {
    setFollowed(wanted);
    setShown(wanted);
    setRestarts(restarts + Number(wanted !== shown));
  }

  const container = useRef<HTMLElement>(null);
  useEffect(() => {
    const main = container.current as HTMLElement;
    const observer = new MutationObserver(() => {
      const item = main.querySelector<HTMLElement>("[role=treeitem][aria-selected=true]");
      const selected = item?.dataset.path;
      if (selected && selected !== shown) {
        setShown(selected);
        location.hash = linkTo(file + encodePath(selected));
      }
    });
    observer.observe(main, { subtree: true, childList: true, attributeFilter: ["aria-selected"] });
    return () => observer.disconnect();
  }, [file, shown]);

  const fetcher = useMemo(() => guardedFetcher(file), [file]);
  return (
    <main ref={container} className="h5web">
      <H5GroveProvider url={`${SERVER}/h5grove`} filepath={decodePath(file)} fetcher={fetcher}>
        <App
          key={restarts}
          initialPath={wanted}
          sidebarOpen={matchMedia(ROOM_FOR_SIDEBAR).matches}
          disableDarkMode
        />
      </H5GroveProvider>
    </main>
  );
}

export default function Hdf5({ file, place }: Props) {
  return (
    <>
      <Explorer file={file} place={place} />
      <Requests path={place.path} inspectable />
    </>
  );
}
