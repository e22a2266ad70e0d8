"""What a crawl decides: which pages to visit, in what order, and which to render."""
