export default { preset: 'cloudflare_module', compatibilityDate: '2026-01-01' };
