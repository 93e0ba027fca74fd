AWSTemplateFormatVersion: "2010-09-09"
Description: A throwaway target for sqsd-lambda's end-to-end check. It notes each job that it accepts in a queue.

Resources:
  Receipts:
    Type: AWS::SQS::Queue

  Role:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      Policies:
        - PolicyName: receipts
          PolicyDocument:
            Version: "2012-10-17"
            Statement: [{Effect: Allow, Action: ["sqs:SendMessage", "sqs:ListQueueTags"], Resource: !GetAtt Receipts.Arn}]

  Function:
    Type: AWS::Lambda::Function
    Properties:
      Runtime: python3.13
      Handler: index.handler
      Timeout: 20
      Role: !GetAtt Role.Arn
      Environment: {Variables: {RECEIPTS: !Ref Receipts}}
      Code:
        ZipFile: |
          import json, os, boto3
          sqs, url = boto3.client("sqs"), os.environ["RECEIPTS"]

          def handler(event, context):
              job, headers = json.loads(event["body"])["job"], event["headers"]
              if job == "flaky" and headers["x-aws-sqsd-receive-count"] == "1":
                  return {"statusCode": 503}
              if job == "broken" and "mended" not in sqs.list_queue_tags(QueueUrl=url).get("Tags", {}):
                  return {"statusCode": 422, "body": "not mended yet"}
              sqs.send_message(QueueUrl=url, MessageBody=headers["x-aws-sqsd-msgid"])
              return {"statusCode": 200}

  Url:
    Type: AWS::Lambda::Url
    Properties: {TargetFunctionArn: !GetAtt Function.Arn, AuthType: AWS_IAM}

Outputs:
  Url: {Value: !GetAtt Url.FunctionUrl}
  FunctionArn: {Value: !GetAtt Function.Arn}
  ReceiptsUrl: {Value: !Ref Receipts}
