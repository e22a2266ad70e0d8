// Runs before a page's own scripts when blink has credentials. A socket sends nothing, unless the user allows it.
(() => {
  const allowed = ALLOWED, send = WebSocket.prototype.send;
  WebSocket.prototype.send = function (message) {
    if (allowed.some((pattern) => new RegExp(pattern).test(this.url))) send.call(this, message);
  };
})();
