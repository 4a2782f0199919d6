// A worker's timers run on in a hidden tab, where the page's own are slowed to one a second.
// Each beat is asked for, so that they cannot pile up ahead of a busy page's packets.
onmessage = () => setTimeout(() => postMessage(null), 16);
