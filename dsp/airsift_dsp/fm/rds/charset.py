"""The RDS character set: the basic table of IEC 62106, annex E."""

END_OF_TEXT = 0x0D

# Control codes are shown as spaces, so that no station can send an escape sequence.
_TABLE = (
    " " * 32 + " !\"#¤%&'()*+,-./0123456789:;<=>?"
    "@ABCDEFGHIJKLMNOPQRSTUVWXYZ[\\]―_"
    "‖abcdefghijklmnopqrstuvwxyz{|}¯ "
    "áàéèíìóòúùÑÇŞß¡Ĳâäêëîïôöûüñçşğıĳ"
    "ªα©‰Ğěňőπ€£$←↑→↓º¹²³±İńűµ¿÷°¼½¾§"
    "ÁÀÉÈÍÌÓÒÚÙŘČŠŽĐĿÂÄÊËÎÏÔÖÛÜřčšžđŀ"
    "ÃÅÆŒŷÝÕØÞŊŔĆŚŹŦðãåæœŵýõøþŋŕćśźŧ "
)


def decode(codes: bytes) -> str:
    return "".join(_TABLE[code] for code in codes)


def encode(text: str) -> bytes:
    if missing := set(text) - set(_TABLE):
        raise ValueError(f"RDS has no {min(missing)!r}")
    return bytes(_TABLE.index(character, 0x20) for character in text)
