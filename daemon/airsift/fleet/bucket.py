"""An S3 bucket, through botocore, which is kept from talking to anything but the endpoint."""

import base64
import hashlib
import io
import logging
import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any

import urllib3
from botocore import exceptions
from botocore.config import Config
from botocore.loaders import Loader
from botocore.parsers import ResponseParserError
from botocore.session import Session

from airsift.config.upload import BucketConfig
from airsift.fleet.access import Credentials, RefusedError, StoreError

CONNECTIONS = 16
_BLOCK_BYTES = 1 << 18
_CHECK_KEYS = "Check the credentials, and what they may do"
_REMEDIES = {
    "AccessDenied": _CHECK_KEYS,
    "InvalidAccessKeyId": _CHECK_KEYS,
    "SignatureDoesNotMatch": _CHECK_KEYS,
    "ExpiredToken": _CHECK_KEYS,
    "NoSuchBucket": "Create the bucket, or correct its name",
    "RequestTimeTooSkewed": "Set this computer's clock",
    "AuthorizationHeaderMalformed": "Name the bucket's region",
}
_PASSING = {"RequestTimeout", "IncompleteBody", "BadDigest", "XAmzContentSHA256Mismatch"}


class TooLargeError(ValueError):
    """An object has more bytes than its reader allows."""


@dataclass(frozen=True)
class Listed:
    key: str
    version: str
    modified: float


class Bucket:
    """Any thread may call it. Each call tries once, and raises StoreError if that fails."""

    def __init__(self, config: BucketConfig, credentials: Credentials) -> None:
        self._endpoint = config.endpoint
        self._name, _, folder = config.bucket.partition("/")
        self._folder = folder and f"{folder}/"
        self._client = _client(config, credentials)
        self.listed_at = 0.0
        """When the last listing was made, by the store's clock."""

    def put(self, key: str, data: bytes, **headers: object) -> None:
        self._send("put_object", key, data, **headers)

    def begin_parts(self, key: str, **headers: object) -> str:
        with self._asking():
            return str(self._call("create_multipart_upload", key, **headers)["UploadId"])

    def put_part(self, key: str, upload: str, number: int, data: bytes) -> str:
        return self._send("upload_part", key, data, UploadId=upload, PartNumber=number)

    def join_parts(self, key: str, upload: str, tags: Sequence[str]) -> None:
        parts = {"Parts": [{"PartNumber": n, "ETag": tag} for n, tag in enumerate(tags, 1)]}
        with self._asking():
            answer = self._call(
                "complete_multipart_upload", key, UploadId=upload, MultipartUpload=parts
            )
            if not answer["ETag"]:
                raise StoreError("the store did not confirm an upload")

    def abandon_parts(self, key: str, upload: str) -> None:
        with suppress(RefusedError), self._asking():
            self._call("abort_multipart_upload", key, UploadId=upload)

    def metadata(self, key: str) -> dict[str, str]:
        """Empty if there is no such object."""
        with _unless_missing(), self._asking():
            found = self._call("head_object", key)["Metadata"]
            return {name.lower(): value for name, value in found.items()}
        return {}

    def get(self, key: str, max_bytes: int) -> bytes | None:
        """None if there is no such object."""
        with _unless_missing():
            return b"".join(self.stream(key, max_bytes))
        return None

    def stream(self, key: str, max_bytes: int) -> Iterator[bytes]:
        with self._asking(), closing(self._call("get_object", key)["Body"]) as body:
            for block in body.iter_chunks(_BLOCK_BYTES):
                if (max_bytes := max_bytes - len(block)) < 0:
                    break
                yield block
        if max_bytes < 0:
            raise TooLargeError("it is too large")

    def objects(self, prefix: str, after: str | None = None) -> Iterator[Listed]:
        """In the order of their keys."""
        start = {"StartAfter": self._folder + after} if after else {}
        with self._asking():
            for page in self._pages(prefix, **start):
                for found in page.get("Contents", ()):
                    key = found["Key"].removeprefix(self._folder)
                    yield Listed(key, found["ETag"], found["LastModified"].timestamp())

    def folders(self, prefix: str) -> list[str]:
        with self._asking():
            return [
                found["Prefix"].removeprefix(self._folder)
                for page in self._pages(prefix, Delimiter="/")
                for found in page.get("CommonPrefixes", ())
            ]

    def _pages(self, prefix: str, **options: str) -> Iterator[Any]:
        paginator = self._client.get_paginator("list_objects_v2")
        for page in paginator.paginate(Bucket=self._name, Prefix=self._folder + prefix, **options):
            date = page["ResponseMetadata"]["HTTPHeaders"].get("date")
            self.listed_at = parsedate_to_datetime(date).timestamp() if date else time.time()
            yield page

    def _send(self, operation: str, key: str, data: bytes, **options: object) -> str:
        """The store checks the MD5 that we send, and we check the one that it answers with."""
        md5 = hashlib.md5(data, usedforsecurity=False)
        options["ContentMD5"] = base64.b64encode(md5.digest()).decode()
        with self._asking():
            # A file is sent in blocks, each with its own time limit, which a slow link needs.
            answer = self._call(operation, key, Body=io.BytesIO(data), **options)
            tag = str(answer["ETag"])
        plain = tag.strip('"').lower()
        hidden = "kms" in answer.get("ServerSideEncryption", "")  # then the tag is no MD5
        if not hidden and re.fullmatch("[0-9a-f]{32}", plain) and plain != md5.hexdigest():
            raise StoreError("an upload was damaged on its way")
        return tag

    def _call(self, operation: str, key: str, **options: object) -> Any:
        return getattr(self._client, operation)(
            Bucket=self._name, Key=self._folder + key, **options
        )

    @contextmanager
    def _asking(self) -> Iterator[None]:
        """Errors are told in our own words, since a server's may quote the credentials."""
        try:
            yield
        except exceptions.ClientError as error:
            raise self._explain(error.response) from None
        except exceptions.SSLError:
            raise StoreError(
                f"no secure connection to {self._endpoint}. Check the clock, or set AWS_CA_BUNDLE"
            ) from None
        except (exceptions.BotoCoreError, urllib3.exceptions.HTTPError) as error:
            raise StoreError(f"cannot reach {self._endpoint} ({type(error).__name__})") from None
        except (ResponseParserError, KeyError, ValueError, RuntimeError):
            raise StoreError(f"{self._endpoint} does not answer as an S3 store does") from None

    def _explain(self, answer: Any) -> StoreError:
        status, code = answer["ResponseMetadata"]["HTTPStatusCode"], answer["Error"].get("Code")
        if not re.fullmatch(r"([A-Z]{1,4}\d{0,3}[a-z]{1,16}){1,6}", code or ""):
            code = f"HTTP {status}"
        message = f"{self._endpoint} answers {code}"
        if not 400 <= status < 500 or status in (408, 429) or code in _PASSING:
            return StoreError(message)
        return RefusedError(". ".join(filter(None, [message, _REMEDIES.get(code)])), code)


@contextmanager
def _unless_missing() -> Iterator[None]:
    try:
        yield
    except RefusedError as error:
        if not error.missing:
            raise


class _LeanLoader(Loader):  # type: ignore[misc]
    """Leaves out the table of Amazon's addresses: 7 MB, and we are given the only one to use."""

    def load_data_with_path(self, name: str) -> Any:
        if name == "endpoints":
            return {"partitions": []}, self.BUILTIN_DATA_PATH
        return super().load_data_with_path(name)


def _client(config: BucketConfig, credentials: Credentials) -> Any:
    logging.getLogger("botocore").setLevel(logging.WARNING)  # below this, it logs signed headers
    # Its own files and variables could turn on a metadata look-up, or reports to another host.
    settings = {name: (None, None, *rest[2:]) for name, rest in Session.SESSION_VARIABLES.items()}
    settings["config_file"] = settings["credentials_file"] = (None, None, os.devnull, None)
    session = Session(settings)
    session.register_component("data_loader", _LeanLoader())
    client = session.create_client(
        "s3",
        endpoint_url=config.endpoint,
        region_name=config.region,
        verify=os.environ.get("AWS_CA_BUNDLE") or None,
        aws_access_key_id=credentials.key_id,
        aws_secret_access_key=credentials.secret,
        aws_session_token=credentials.token,
        config=Config(
            signature_version="s3v4",
            s3={"addressing_style": "path", "us_east_1_regional_endpoint": "regional"},
            proxies={},
            retries={"total_max_attempts": 1},
            connect_timeout=60,
            read_timeout=120,
            max_pool_connections=CONNECTIONS,
            # Many stores refuse the newer checksums, and all of them know Content-MD5.
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
        ),
    )
    client.meta.events.register_first("needs-retry.s3", _refuse_redirect)
    return client


def _refuse_redirect(response: Any, **_: object) -> None:
    if response and 300 <= response[0].status_code < 400:
        message = "the endpoint redirects, and is not followed. Name the bucket's own endpoint"
        raise RefusedError(message, "Redirect")
