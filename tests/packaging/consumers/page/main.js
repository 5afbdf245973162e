import { lease, mint } from './mint.js';

lease(Object.fromEntries(new URLSearchParams(location.search))).then((leased) => {
  document.querySelector('output').textContent = JSON.stringify({ minted: mint(), leased });
});
