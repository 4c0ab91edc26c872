"""From a station's audio to decided chunks. Live radio, captures and audio files all pass here."""
