const { lease, mint } = require('./mint.cjs');

lease(JSON.parse(process.argv[2])).then((leased) => console.log(JSON.stringify({ minted: mint(), leased })));
