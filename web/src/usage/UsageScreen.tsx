import { lazy, Suspense } from "react";
import { Screen } from "../app/Screen";
import { Boundary } from "../ui/Boundary";

/** Few visits need the page, so its code is fetched only when it is opened. */
const UsagePage = lazy(async () => {
  const { UsagePage } = await import("./UsagePage");
  return { default: UsagePage };
});

export function UsageScreen() {
  // A browser does not fetch a module again once that has failed, so it takes a new load of the app.
  const failure = (
    <p className="empty" role="alert">
      This page could not be loaded from the host. <a href="/usage">Try again</a>
    </p>
  );
  return (
    <Screen title="Usage">
      <Boundary fallback={failure}>
        <Suspense>
          <UsagePage />
        </Suspense>
      </Boundary>
    </Screen>
  );
}
