// node read.js URL PATH...: prints each array of a consolidated store as a flat JSON list.
import * as zarr from "zarrita";

const [url, ...paths] = process.argv.slice(2);
const root = zarr.root(await zarr.withConsolidatedMetadata(new zarr.FetchStore(url), { format: "v3" }));
const arrays = {};
for (const path of paths) {
  const array = await zarr.open.v3(root.resolve(path), { kind: "array" });
  const { data } = await zarr.get(array);
  arrays[path] = Array.from(data, (value) => (typeof value === "bigint" ? Number(value) : value));
}
console.log(JSON.stringify(arrays));
