from tests.support.cli import airsift


def test_an_open_console_needs_a_password_unless_the_service_may_have_one(tmp_path):
    config, no_password = tmp_path / "airsift.yaml", {"AIRSIFT_PASSWORD": ""}
    config.write_text("storage: {path: a}\nweb: {hosts: radio}\nstations: {a: {frequency: 100}}")
    assert "needs a password" in airsift("check", config, code=2, env=no_password).stderr
    (tmp_path / "secrets.env").touch()
    assert "Warning: the console" in airsift("check", config, env=no_password).stdout
