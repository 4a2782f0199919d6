// A sample in docs/guides/unity.md, here so that it is compiled.
using Instep;
using UnityEngine;

public sealed class RaceBehaviour : MatchBehaviour<FrameClient<Race, Keys>, Keys>
{
    public Transform[] Cars;

    protected override GameInfo Game => Race.Info;

    protected override FrameClient<Race, Keys> Connect(Ticket ticket, ClientOptions options) =>
        new FrameClient<Race, Keys>(Game, ticket, () => new Race(), options);

    protected override Keys ReadInput() =>
        new Keys { Move = (int)Input.GetAxisRaw("Horizontal"), Jump = Input.GetKeyDown(KeyCode.Space) };

    protected override void Draw(FrameClient<Race, Keys> client)
    {
        if (!(client.View is Race view)) return; // still loading
        for (int seat = 0; seat < Cars.Length; seat++) Cars[seat].position = view.Cars[seat].Pos.ToUnity();
    }
}
