'use client';

import { useEffect, useState } from 'react';
import { lease, mint } from '../../mint.js';

export default function Page() {
  const [text, setText] = useState('');
  useEffect(() => {
    const connection = Object.fromEntries(new URLSearchParams(location.search));
    lease(connection).then((leased) => setText(JSON.stringify({ minted: mint(), leased })));
  }, []);
  return <output>{text}</output>;
}
