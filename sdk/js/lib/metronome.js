// A steady beat. A hidden tab gets no animation frames, and its timers are slowed to one a
// second, but a worker's timers run on.

// Each beat is asked for, so that beats cannot pile up ahead of a busy page's packets.
const script = "onmessage = () => setTimeout(() => postMessage(null), 16);";

/** @type {Set<() => void>} */
const listeners = new Set();
/** @type {Worker | null} */
let worker = null;

/** Calls a function about 60 times a second, and returns the function that stops it. @param {() => void} listener */
export function onBeat(listener) {
  listeners.add(listener);
  if (globalThis.Worker) worker ??= startWorker();
  return () => {
    listeners.delete(listener);
    if (listeners.size > 0) return;
    worker?.terminate();
    worker = null;
  };
}

function startWorker() {
  const started = new Worker(`data:text/javascript,${encodeURIComponent(script)}`);
  started.onmessage = () => {
    try {
      for (const listener of listeners) listener();
    } finally {
      started.postMessage(null);
    }
  };
  started.postMessage(null);
  return started;
}
