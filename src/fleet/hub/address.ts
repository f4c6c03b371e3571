/** In a hub's state directory while it runs: the URL at which its commands find it. */
export const HUB_ADDRESS_FILE = 'hub.url';
