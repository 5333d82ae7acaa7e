export type Source<T> = (signal: AbortSignal) => AsyncIterator<T>;

/**
 * The items of all sources as they come, with each source at most one item ahead. The first failure, an abort or
 * leaving the loop ends every source through its signal; an abort ends the loop quietly.
 */
export async function* merge<T>(sources: Source<T>[], signal: AbortSignal): AsyncGenerator<T> {
  if (signal.aborted) return;
  const all = new AbortController();
  // Not Promise.race, which would leave a callback on each quiet source for every item of a busy one.
  const ready: { iterator: AsyncIterator<T>; result: Promise<IteratorResult<T>> }[] = [];
  let wake = () => {};
  const ask = (iterator: AsyncIterator<T>) => {
    const result = iterator.next();
    const arrive = () => {
      ready.push({ iterator, result });
      wake();
    };
    result.then(arrive, arrive);
  };
  const stop = () => {
    all.abort();
    wake();
  };
  signal.addEventListener("abort", stop);
  try {
    for (const source of sources) ask(source(all.signal));
    for (let running = sources.length; running > 0;) {
      if (ready.length === 0 && !signal.aborted) await new Promise<void>((resolve) => wake = resolve);
      if (signal.aborted) return;
      const { iterator, result } = ready.shift()!;
      const { done, value } = await result;
      if (done) running--;
      else {
        yield value;
        ask(iterator);
      }
    }
  } finally {
    signal.removeEventListener("abort", stop);
    stop();
  }
}
