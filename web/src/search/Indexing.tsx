/** Goes with the results of a search that could not cover everything. */
export function Indexing() {
  return (
    <p className="notice indexing" role="status">
      <span className="spinner" /> An import is still being indexed, so there may be more results.
    </p>
  );
}
