import json

import boto3
import pytest

from tests.support.project import run
from tests.support.service import eventually

CRON = "cron:\n - {name: report, url: /, schedule: '0 2 * * *'}\n"


def test_send_in_each_form(operator, service, tmp_path):
    cli = operator()
    (tmp_path / "body").write_bytes(b"\xef\xbb\xbfa\r\nb")
    (tmp_path / "cron.yaml").write_text(CRON)
    cli("send", "one", "-a", "tenant=a=b", "-a", "n:Number=5")
    cli("send", "--file", tmp_path / "body")
    cli("send", input='\ufeff{"n":  1}\r\n\r\n[2]\r\n')
    cli("send", "--task", "report", "--cron", tmp_path / "cron.yaml")
    eventually(lambda: len(service.seen) == 5)
    by_body = dict(zip(service.bodies, service.seen, strict=True))
    assert by_body.keys() == {"one", "a\r\nb", '{"n":  1}', "[2]", ""}
    assert by_body["one"].headers["X-Aws-Sqsd-Attr-tenant"] == "a=b"
    assert by_body[""].headers["X-Aws-Sqsd-Taskname"] == "report"


def test_bad_input_is_named_and_nothing_is_sent(operator):
    cli = operator(Enabled="false", Fifo="true")
    for words, lines, cause in [
        (["--group", "g"], "1\n{oops\n", "Line 2 is not JSON"),
        (["--group", "g"], json.dumps("x" * 1_100_000), "Line 1: it is over the queue's limit"),
        (["--group", "g"], '{"sqsd_lambda_export": 2}', "Upgrade"),
        (["x"], "", "needs --group"),
        (["x", "--group", "g", "-a", "AWS.x=1"], "", "attribute name"),
    ]:
        assert cause in cli("send", *words, input=lines, check=False).stderr
    assert cli.stack.queue.facts().visible == 0


def test_pause_spends_no_attempts_and_status_shows_what_goes_on(operator, service):
    cli = operator(MaxRetries="1")
    assert "next deploy" in cli("pause").stderr
    cli("send", "job")
    status = cli.json("status")
    assert (status["delivery"], status["waiting"], status["risks"], service.seen) == ("off", 1, [], [])

    service.answer = lambda seen: 500
    cli("resume")
    eventually(lambda: cli.json("status")["recent_failures"]["by_reason"] == {"status 500": 1})
    assert service.seen[0].headers["X-Aws-Sqsd-Receive-Count"] == "1"
    alarm = f"{cli.stack.name}: dead letters are waiting"
    cli.stack.client("cloudwatch").set_alarm_state(AlarmName=alarm, StateValue="ALARM", StateReason="test")
    assert "dead letters are waiting" in cli("status").stdout


def test_status_names_an_existing_queues_risks(operator):
    attributes = {"VisibilityTimeout": "30", "MessageRetentionPeriod": "3600"}
    boto3.Session().client("sqs").create_queue(QueueName="old", Attributes=attributes)
    risks = " ".join(operator(ExistingQueueArn="arn:aws:sqs:us-east-1:000000000000:old").json("status")["risks"])
    assert all(
        words in risks for words in ("visibility timeout (30 s)", "60 minutes", "no redrive policy", "no dead-letter")
    )


@pytest.mark.usefixtures("aws")
@pytest.mark.parametrize(
    ("words", "variables", "cause"),
    [
        (["status", "--stack", "nope"], {}, "no stack named 'nope' in us-east-1"),
        (["status"], {}, "--stack"),
        (["status", "--stack", ""], {}, "--stack is empty"),
        (["status", "--stack", "x"], {"AWS_ENDPOINT_URL": "127.0.0.1:1"}, "must start with http"),
        (["send", "-a", "tenant", "--stack", "x"], {}, "NAME=TEXT"),
        (["status", "--stack", "x"], {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}, "No AWS credentials"),
        (["status", "--stack", "x", "--profile", "nope"], {}, "profile (nope)"),
        (["dlq", "delete", "--yes", "--stack", "x", "--filter", ""], {}, "Bad filter"),
        (["cron", "missing.yaml"], {}, "missing.yaml: No such file"),
        (["local", "--target", "localhost:8000"], {}, "TargetUrl must be"),
    ],
)
def test_an_error_is_one_line(tmp_path, words, variables, cause):
    done = run("sqsd-lambda", *words, cwd=tmp_path, env=variables, check=False)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert cause in done.stderr


def test_a_denied_call_is_one_line(service):
    error = b"<ErrorResponse><Error><Code>AccessDenied</Code><Message>not\nallowed</Message></Error></ErrorResponse>"
    service.answer = lambda seen: (403, {}, error)
    done = run("sqsd-lambda", "status", "--stack", "x", env={"AWS_ENDPOINT_URL": service.url}, check=False)
    assert done.stderr.endswith("(AccessDenied) when calling the DescribeStacks operation: not allowed\n")
    assert done.stderr.count("\n") == 1


def test_cron_shows_the_next_runs(tmp_path):
    (tmp_path / "cron.yaml").write_text(CRON)
    done = run("sqsd-lambda", "cron", tmp_path / "cron.yaml", "--after", "2027-01-02T03:00:00+01:00", "--json")
    runs = [f"2027-01-0{day}T02:00:00Z" for day in (3, 4, 5)]
    assert json.loads(done.stdout) == [{"name": "report", "url": "/", "schedule": "0 2 * * *", "next": runs}]


def test_help_imports_nothing_heavy():
    imports = run("python", "-X", "importtime", "-m", "sqsd_lambda_cli", "--help").stderr
    assert "typer" in imports
    assert not [name for name in ("boto", "rich.", "yaml") if name in imports]
