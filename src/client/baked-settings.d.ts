/** In an in-host plugin only: `connect` declares it at the top of the file that it installs. */
declare const HOOKGATE_SETTINGS: import('./index.js').ClientSettings;
