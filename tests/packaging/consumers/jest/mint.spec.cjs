const { writeFileSync } = require('node:fs');
const { mint } = require('./mint.cjs');

test('mints', () => {
  writeFileSync('result.json', JSON.stringify({ minted: mint(), hasDocument: typeof document === 'object' }));
});
