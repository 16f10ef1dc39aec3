mod any_text;
mod languages;
mod matching;
mod packs;
