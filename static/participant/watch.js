// The side events that say how a session was taken: focus, screen size and browser errors.

const RESIZE_PAUSE_MS = 800;
const MOST_ERRORS = 20;
const ERROR_CHARACTERS = 1000;

/** Start watching, and log the screen as it is now. `log(kind, data)` takes each event. */
export function watch(log) {
  const logScreen = () =>
    log("screen", {
      width: Math.round(innerWidth),
      height: Math.round(innerHeight),
      touch: navigator.maxTouchPoints > 0,
    });
  let resizing;
  addEventListener("resize", () => {
    clearTimeout(resizing);
    resizing = setTimeout(logScreen, RESIZE_PAUSE_MS);
  });
  logScreen();

  // Phones switch apps without a blur, and desktops report a switch of tabs twice.
  let focused = true;
  const logFocus = (now) => now !== focused && log("focus", { focused: (focused = now) });
  addEventListener("blur", () => logFocus(false));
  addEventListener("focus", () => logFocus(true));
  // A refresh hides the page too, but ends it before any timer runs.
  document.addEventListener("visibilitychange", () => setTimeout(logFocus, 0, !document.hidden));

  let errors = 0;
  const logError = (cause) => {
    // The page's address can hold a recruiter's ID or the session's key.
    const message = String(cause).replace(/(https?:\/\/[^\s?#]*)[?#]\S*/g, "$1");
    if (++errors <= MOST_ERRORS) log("error", { message: message.slice(0, ERROR_CHARACTERS) });
  };
  addEventListener("error", (event) =>
    logError(`${event.message} at ${event.filename} line ${event.lineno}`),
  );
  addEventListener("unhandledrejection", (event) => logError(event.reason));
}
