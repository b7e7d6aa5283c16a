// What the page says when a call fails: what happened, and what to do.

const [HUNG_UP, GOING_AWAY, BUSY, REPLACED, REFUSED] = [1000, 1001, 1013, 4001, 4003];
const UNAUTHORIZED = 401;
const PROBE_MS = 3000;

const problem = (what, advice, offersCertificate = false) => ({ what, advice, offersCertificate });
const final = (what, advice) => ({ what, advice, isFinal: true }); // calling again by itself would be wrong

export const UNPLUGGED = problem("The microphone was disconnected.", "Connect one, then press Start.");
export const CONGESTED = problem("The connection was lost.", "The network stopped taking audio. Press Start to retry.");
export const STALLED = problem("The assistant is not responding.", "Waiting for it to come back.");
export const FROZEN = problem("The assistant stopped responding.", "Check it and the network, then press Start.");
export const RECONNECTING = problem("The connection was lost.", "Trying again. Nothing rings here until it is back.");

const IN_USE = problem("The microphone cannot be opened.", "Another program may be using it.");
const MICROPHONE = {
  NotAllowedError: problem("The microphone is blocked.", "Allow it in this site's settings, then press Start."),
  SecurityError: problem("This page needs HTTPS.", "Browsers give the microphone only to HTTPS or localhost."),
  NotFoundError: problem("There is no microphone.", "Connect one, then press Start."),
  NotReadableError: IN_USE,
  AbortError: IN_USE, // as Firefox reports it
};

export function audioProblem(error) {
  return MICROPHONE[error.name] ?? problem("Audio could not start.", error.message);
}

// Why a socket closed. `wasReady` if the call had begun.
export async function socketProblem({ code, reason }, wasReady) {
  const why = reason ? `${reason[0].toUpperCase()}${reason.slice(1).replace(/\.?$/, ".")} ` : "";
  if (code === BUSY) return problem("The assistant is busy.", `${why}Try again in a moment.`);
  if (code === GOING_AWAY) return problem("The assistant has shut down.", "Press Start when it is back.");
  if (code === HUNG_UP) return final("The assistant hung up.", `${why}Press Start to talk again.`);
  if (code === REPLACED) return final("This room was opened somewhere else.", "Press Start to take it back.");
  if (code === REFUSED) return final("The assistant refused the call.", why);
  if (wasReady) return problem("The connection was lost.", `${why}Press Start to reconnect.`);
  if (why) return problem("The assistant cannot be reached.", why);
  return handshakeProblem();
}

// A browser hides why a handshake failed, so ask for the page itself and see how that goes.
export async function handshakeProblem() {
  const page = await fetch(location.href, { signal: AbortSignal.timeout(PROBE_MS) }).catch(() => null);
  if (page?.status === UNAUTHORIZED) {
    return final("This link has expired.", "Open the one that backchat web shows now.");
  }
  if (!page?.ok) return problem("The assistant cannot be reached.", "Check that backchat web is still running.");
  const what = "The page loads, but the call cannot connect.";
  if ("selfSigned" in document.body.dataset) {
    // Safari on iOS applies an accepted warning to pages, and not to sockets.
    const steps = "On an iPhone or iPad, download the certificate, install it in Settings, then turn it on " +
      "under General, About, Certificate Trust Settings.";
    return problem(what, `This browser may not trust Backchat's certificate for calls. ${steps}`, true);
  }
  return problem(what, "A proxy may be blocking WebSockets, or this device may not trust the certificate.");
}
