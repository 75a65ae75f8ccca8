import { createElement, Fragment, useEffect, useRef, useState } from "react";
import type { Job, Span } from "./highlight";

/** Past this, colour is more elements than it is worth. */
const LONGEST = 12_000;

let worker: Worker | undefined;

function highlight(job: Job): Promise<Span[]> {
  if (!worker) {
    worker = new Worker("/assets/highlight.js", { type: "module" });
    // One that could not be loaded, with the host away, is tried again for the next code.
    worker.onerror = () => {
      worker = undefined;
    };
  }
  const { port1, port2 } = new MessageChannel();
  worker.postMessage(job, [port2]);
  return new Promise((resolve) => {
    port1.onmessage = ({ data }) => {
      port1.close();
      resolve(data);
    };
  });
}

/** Code, which is plain as far as its colours have yet to come. */
export function Highlighted({ code, language }: { code: string; language?: string }) {
  const [done, setDone] = useState({ code: "", spans: [] as Span[] });
  const isAsking = useRef(false);
  useEffect(() => {
    if (!language || code.length > LONGEST || code === done.code || isAsking.current) return;
    isAsking.current = true;
    highlight({ code, language }).then((spans) => {
      isAsking.current = false;
      setDone({ code, spans });
    });
  }, [code, language, done]);
  if (!code.startsWith(done.code)) return code;
  const spans = done.spans.map(({ text, className }) =>
    className ? <span className={className}>{text}</span> : text,
  );
  return createElement(Fragment, null, ...spans, code.slice(done.code.length));
}
