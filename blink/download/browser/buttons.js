// Runs before a page's own scripts. It finds the same-page links that scripts use as buttons, by their handlers alone.
(() => {
  const MOST_COMPARED = 300, USES_ADDRESS = /href|hash|scroll/i;
  const SELECTOR = /\.(?:(closest|matches)|classList\.contains)\(\s*["'`](.+?)["'`]\s*\)/g;
  const listeners = new WeakMap(), listen = EventTarget.prototype.addEventListener;
  EventTarget.prototype.addEventListener = function (type, listener) {
    if (type === "click" && listener && this) listeners.set(this, [...(listeners.get(this) ?? []), listener]);
    return listen.apply(this, arguments);
  };

  const matches = (link, selector) => {
    try { return !!link.closest(selector); } catch { return false; }
  };
  // Each handler of a node as its code, with the selectors of the links that it picks out.
  const handlersOn = (node) => {
    const jQuery = window.jQuery?._data?.(node) ?? {};
    const react = node[Object.keys(node).find((key) => key.startsWith("__reactProps"))];
    const plain = [...(listeners.get(node) ?? []), react ? react.onClick : node.onclick]
      .filter((each) => each && each !== jQuery.handle)
      .map((each) => String(each.value ?? each.handleEvent ?? each))  // Vue wraps a handler
      .map((code) => [code, [...code.matchAll(SELECTOR)].map(([, isSelector, text]) => isSelector ? text : `.${text}`)]);
    const delegated = (jQuery.events?.click ?? []).map((each) => [String(each.handler), each.selector ? [each.selector] : []]);
    return [...plain, ...delegated];
  };
  const handlersOf = (link, known) => {
    const found = [];
    for (let node = link; node; node = node.parentNode) {
      if (!known.has(node)) known.set(node, handlersOn(node));
      const isOwn = node === link || (node === link.parentNode && node.textContent.trim() === link.textContent.trim());
      for (const [code, selectors] of known.get(node)) {
        if (isOwn || selectors.some((each) => each !== "a" && matches(link, each))) found.push(code);
      }
    }
    return found;
  };

  // It returns an anchor for each such link. A handler that reads the address, or that real links have too, only
  // scrolls, routes or counts.
  Object.defineProperty(window, "__blinkButtons", {
    value: () => {
      const links = [...document.querySelectorAll("a[href]")], known = new Map();
      const here = location.href.split("#")[0];
      const nameOf = (link) => String(link.href).startsWith(`${here}#`) ? link.hash.slice(1) : null;
      const isDead = (name) => name !== null && !/^[/!]./.test(name) && !document.getElementById(name) && !document.getElementsByName(name).length;
      const dead = links.filter((link) => nameOf(link) && isDead(nameOf(link)));
      if (!dead.length) return "";
      const real = links.filter((link) => !isDead(nameOf(link)) && link.protocol !== "javascript:");
      real.sort((one, other) => (nameOf(one) === null) - (nameOf(other) === null));
      const shared = new Set(real.slice(0, MOST_COMPARED).flatMap((link) => handlersOf(link, known)));
      return dead
        .filter((link) => handlersOf(link, known).some((code) => !shared.has(code) && !USES_ADDRESS.test(code)))
        .map((link) => Object.assign(document.createElement("a"), { name: nameOf(link) }).outerHTML)
        .join("");
    },
  });
})();
