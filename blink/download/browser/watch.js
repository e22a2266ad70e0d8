// Runs before a page's own scripts. It lets blink wait just as long as the page still has work in hand.
(() => {
  const LONGEST_DELAY = 2500, DEEPEST_CHAIN = 4;
  const { setTimeout: later, setInterval: every, clearTimeout: cancel, clearInterval: stop } = window;
  const pending = new Set();
  let depth = 0;

  // A timer that keeps setting itself is a clock or an animation, and is not waited for.
  const watched = (start) => function (work, delay, ...rest) {
    if (typeof work !== "function") return start(work, delay, ...rest);
    const level = depth + 1;
    const id = start(function (...args) {
      pending.delete(id);
      depth = level;
      try { return work.apply(this, args); } finally { depth = 0; }
    }, delay, ...rest);
    if (!(delay > LONGEST_DELAY) && level <= DEEPEST_CHAIN && performance.now() < 2 * LONGEST_DELAY) pending.add(id);
    return id;
  };
  window.setTimeout = watched(later);
  window.setInterval = watched(every);
  window.clearTimeout = (id) => { pending.delete(id); cancel(id); };
  window.clearInterval = (id) => { pending.delete(id); stop(id); };

  const rest = (ms) => new Promise((done) => later(done, ms));
  const shadows = (root) => [...root.querySelectorAll("*")]
    .flatMap((element) => element.shadowRoot ? [element.shadowRoot.innerHTML, ...shadows(element.shadowRoot)] : []);

  Object.defineProperty(window, "__blinkSettled", {
    value: async (mostMs) => {
      const end = performance.now() + mostMs;
      const changes = new MutationObserver(() => { changed = true; });
      let changed = false;
      changes.observe(document, { childList: true, subtree: true });
      // Changes alone earn only a few rounds: a ticker never stops making them.
      for (let rounds = 0; performance.now() < end; ) {
        changed = false;
        await rest(20);
        if (document.readyState === "complete" && !pending.size && (!changed || ++rounds > 10)) break;
      }
      changes.disconnect();
      return shadows(document).join("") + __blinkButtons();
    },
  });
})();
