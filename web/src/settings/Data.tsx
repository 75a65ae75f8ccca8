/** Both work with no host, and so are commands and not calls. */
export function Data() {
  return (
    <section>
      <h2>Your data</h2>
      <ul className="card list">
        <li>
          <div className="grow">
            Backup
            <small>
              On the host, <code>abide backup FILE</code> writes every thread to one file, also while they
              work.
            </small>
          </div>
        </li>
        <li>
          <div className="grow">
            Disk use
            <small>
              <code>abide doctor</code> shows it.
            </small>
          </div>
        </li>
      </ul>
    </section>
  );
}
