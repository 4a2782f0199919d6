// The browser's half of BrowserPlatform.cs. C# polls it, so it never calls back into the player, and no function throws.
// Sockets, answers and files go by handles, from 1. Strings and byte arrays come as addresses in the player's memory.
// It is ECMAScript 5, which is what Unity's plug-ins may use.
var InstepLibrary = {
  $instep: {
    items: {},
    last: 0,
    maxPackets: 256, // that wait each way; more are dropped
    /** @param {Object} item @returns {number} its handle */
    add: function (item) {
      instep.items[++instep.last] = item;
      return instep.last;
    },
  },

  /** Starts to open a WebSocket. @param {number} url @returns {number} a handle */
  InstepOpen: function (url) {
    var item = { socket: null, inbox: [], close: function () { if (item.socket) item.socket.close(); } };
    try {
      item.socket = new WebSocket(UTF8ToString(url));
      item.socket.binaryType = "arraybuffer";
      item.socket.onmessage = function (event) {
        if (item.inbox.length < instep.maxPackets) item.inbox.push({ bytes: new Uint8Array(event.data), at: performance.now() });
      };
    } catch (error) {
      console.error("instep: " + error); // such as ws:// from an https page
    }
    return instep.add(item);
  },

  /** @param {number} handle @returns {number} 0 while it opens, 1 when it is open, and 2 when it is closed */
  InstepState: function (handle) {
    var item = instep.items[handle];
    return item && item.socket ? Math.min(item.socket.readyState, 2) : 2;
  },

  /** @param {number} handle @param {number} bytes @param {number} offset @param {number} length */
  InstepSend: function (handle, bytes, offset, length) {
    var socket = instep.items[handle] && instep.items[handle].socket;
    var start = (bytes >>> 0) + offset;
    if (socket && socket.readyState === 1 && socket.bufferedAmount < instep.maxPackets * 1200) socket.send(HEAPU8.slice(start, start + length));
  },

  /** @param {number} handle @returns {number} the microseconds that the oldest packet has waited, or -1 if there is none */
  InstepWaited: function (handle) {
    var packet = instep.items[handle] && instep.items[handle].inbox[0];
    return packet ? Math.min(1000 * (performance.now() - packet.at), 2e9) | 0 : -1;
  },

  /** Takes the oldest packet. @param {number} handle @param {number} bytes @param {number} capacity @returns {number} its length */
  InstepReceive: function (handle, bytes, capacity) {
    var packet = instep.items[handle].inbox.shift().bytes.subarray(0, capacity);
    HEAPU8.set(packet, bytes >>> 0);
    return packet.length;
  },

  /** Starts to post JSON. @param {number} url @param {number} token may be empty @param {number} json @returns {number} a handle */
  InstepPost: function (url, token, json) {
    var request = new AbortController();
    var item = { status: -1, bytes: null, close: function () { request.abort(); } };
    var headers = { "Content-Type": "application/json" };
    if (UTF8ToString(token)) headers.Authorization = "Bearer " + UTF8ToString(token);
    fetch(UTF8ToString(url), { method: "POST", headers: headers, body: UTF8ToString(json), signal: request.signal })
      .then(function (response) {
        return response.arrayBuffer().then(function (body) {
          item.bytes = new Uint8Array(body);
          item.status = response.status;
        });
      })
      .catch(function (error) {
        item.bytes = new TextEncoder().encode(String(error));
        item.status = 0;
      });
    return instep.add(item);
  },

  /** @param {number} handle @returns {number} the HTTP status; -1 while it waits; 0 if it failed, and then its bytes say why */
  InstepStatus: function (handle) {
    return instep.items[handle].status;
  },

  /** @param {number} key @returns {number} a handle, or 0 if there is no such file */
  InstepRead: function (key) {
    try {
      var saved = localStorage.getItem(UTF8ToString(key));
      return saved === null ? 0 : instep.add({ bytes: Uint8Array.from(saved, function (c) { return c.charCodeAt(0); }) });
    } catch (error) {
      return 0; // storage is turned off
    }
  },

  /** Stores a file, one character a byte. @param {number} key @param {number} bytes @param {number} length @returns {number} 0 if it failed */
  InstepWrite: function (key, bytes, length) {
    var text = "";
    for (var at = bytes >>> 0, end = at + length; at < end; at += 8192) text += String.fromCharCode.apply(null, HEAPU8.subarray(at, Math.min(at + 8192, end)));
    try {
      localStorage.setItem(UTF8ToString(key), text);
      return 1;
    } catch (error) {
      return 0;
    }
  },

  /** @param {number} key */
  InstepDelete: function (key) {
    try {
      localStorage.removeItem(UTF8ToString(key));
    } catch (error) {
      // Storage is turned off, so there is nothing to delete.
    }
  },

  /** @param {number} handle @returns {number} the length of an answer or a file */
  InstepLength: function (handle) {
    return instep.items[handle].bytes.length;
  },

  /** Copies an answer or a file. @param {number} handle @param {number} bytes */
  InstepCopy: function (handle, bytes) {
    HEAPU8.set(instep.items[handle].bytes, bytes >>> 0);
  },

  /** Frees a handle of any kind. A socket still sends what it was given. @param {number} handle */
  InstepClose: function (handle) {
    var item = instep.items[handle];
    delete instep.items[handle];
    if (item && item.close) item.close();
  },
};

autoAddDeps(InstepLibrary, "$instep");
mergeInto(LibraryManager.library, InstepLibrary);
